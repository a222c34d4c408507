"""The names that envelopes give their fields, in lower case and without separators."""

SUCCESS_FLAGS = ("ok", "success", "succeeded", "successful", "issuccess", "issuccessful", "isok")
ERROR_FLAGS = ("iserror", "haserror", "haserrors")
ERRORS = (
    "error",
    "err",
    "errors",
    "exception",
    "fault",
    "errormessage",
    "errormessages",
    "errormsg",
    "errmsg",
    *("오류", "에러", "오류메시지", "에러메시지"),
)
ERROR_CODES = ("errorcode", "errcode", "errcd", "errno", "errortype", "오류코드", "에러코드")
STATES = ("status", "state", "result", "outcome", "type", "resultstatus", "결과", "상태")
HTTP_CODES = ("statuscode", "httpstatus", "httpstatuscode", "httpcode", "cod", "status")
ZERO_IS_SUCCESS = ("exitcode", "rtcd")
CODES = ("code", "status", "resultcode", "returncode", "responsecode", "retcode", "rspcd")
MESSAGES = (
    *(
        "message",
        "msg",
        "msg1",
        "detail",
        "reason",
        "errordescription",
        "resultmsg",
        "resultmessage",
        "rspmsg",
    ),
    *("returnmsg", "retmsg", "statusmessage", "statustext", "stderr", "메시지", "사유"),
)
WRAPPERS = (
    *(
        "content",
        "structuredcontent",
        "text",
        "result",
        "output",
        "response",
        "body",
        "json",
        "value",
        "data",
    ),
    *("header", "meta", "status", "toolresult", "kwargs"),
)
BOOKKEEPING = (
    *("id", "jsonrpc", "name", "role", "tool", "toolname", "toolcallid", "tooluseid", "callid", "requestid"),
    *(
        "traceid",
        "timestamp",
        "path",
        "url",
        "headers",
        "details",
        "hint",
        "msgcd",
        "annotations",
        "extensions",
    ),
    *("artifact", "additionalkwargs", "responsemetadata", "documentationurl", "currentdatetime", "lc"),
    *("rawinput", "rawoutput"),
)
ENVELOPE = frozenset(
    SUCCESS_FLAGS + ERROR_FLAGS + ERRORS + ERROR_CODES + STATES + HTTP_CODES + ZERO_IS_SUCCESS
).union(CODES, MESSAGES, WRAPPERS, BOOKKEEPING)
