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
)
ERROR_CODES = ("errorcode", "errcode", "errcd", "errno", "errortype")
STATES = ("status", "state", "result", "outcome", "type", "resultstatus")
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
    *("returnmsg", "retmsg", "statusmessage", "statustext", "stderr"),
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
