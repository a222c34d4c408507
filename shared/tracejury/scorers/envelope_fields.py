"""The names that envelopes give their fields, in lower case and without separators."""

SUCCESS_FLAGS = ("ok", "success", "succeeded", "successful", "issuccess", "issuccessful", "isok")
ERROR_FLAGS = ("iserror", "haserror", "haserrors", "timedout")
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
    *("errordetail", "errordetails", "errorreason", "errorinfo", "errortext", "nonfielderrors"),
    *("오류", "에러", "오류메시지", "에러메시지"),
)
ERROR_CODES = ("errorcode", "errcode", "errcd", "errno", "errortype", "오류코드", "에러코드")
STATES = ("status", "state", "result", "outcome", "type", "resultstatus", "결과", "상태")
HTTP_CODES = (
    "statuscode",
    "statuscd",
    "httpstatus",
    "httpstatuscode",
    "httpcode",
    "cod",
    "status",
    "responsestatus",
)
ZERO_IS_SUCCESS = ("exitcode", "rtcd")
_OF_THE_REPLY = ("result", "return", "response", "resp", "res", "ret", "rsp", "rtn", "rslt")
CODES = ("code", "status", *(start + end for start in _OF_THE_REPLY for end in ("code", "cd")))
MESSAGES = (
    *("message", "msg", "msg1", "detail", "reason", "errordescription"),
    *(start + end for start in _OF_THE_REPLY for end in ("message", "msg", "details")),
    *("statusmessage", "statusmsg", "statustext", "stderr", "메시지", "사유"),
)
# Beside data these are remarks on it. With none, they are all that the tool has to say.
REMARKS = ("warning", "note", "failurereason", "failreason")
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
    *("reply", "header", "dataheader", "meta", "status", "toolresult", "kwargs"),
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
    *("rawinput", "rawoutput", "apitranid", "apitrandtm", "retryafter", "fields"),
)
ENVELOPE = frozenset(
    SUCCESS_FLAGS + ERROR_FLAGS + ERRORS + ERROR_CODES + STATES + HTTP_CODES + ZERO_IS_SUCCESS
).union(CODES, MESSAGES, WRAPPERS, BOOKKEEPING)
