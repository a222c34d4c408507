"""Model calls that serve the application, and not its user: a chat's title, a guardrail, a memory.

No convention marks them, so they are known by what they are told to do, or by what they are called.
"""

import re
from collections import Counter, defaultdict

from tracejury.formats import guessing
from tracejury.formats.chat.answers import last_question
from tracejury.formats.chat.message import decoded, label, prose
from tracejury.formats.reviewers import review_by
from tracejury.formats.tree import Node, Run, Tree

_CHAT = r"(conversation|chat|thread|session|dialog(ue)?|exchange)"
_NEAR = r"[^.\n]{0,70}"
_TASK = re.compile(
    rf"""\btitles?\b{_NEAR}\b{_CHAT}\b | \b{_CHAT}\b{_NEAR}\btitles?\b | title\ generator
    | \b(short|concise|brief|word)\b[^.\n]{{0,25}}\btitle\b
    | \bsummar(y|i[sz]e)\b[^.\n]{{0,40}}\b{_CHAT}\b | \b{_CHAT}\ summar(y|i[sz]er)
    | \b(extract|identify|update|organi[sz]e)\w*{_NEAR}(\bmemor(y|ies)\b|remember|about\ the\ user)
    | \bmemory\ (manager|extractor|writer)
    | \b(suggest|generate|propose|predict)\w*{_NEAR}\b(follow.?up|next)\ (questions|prompts)
    | (대화|채팅)[^.\n]{{0,30}}(제목|요약) | (후속|추천)\ ?질문{_NEAR}(생성|제안|만들)""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(
    r"\b(title|titler|guardrails?|moderation|(follow ?up|suggested) questions|suggestions"
    rf"|(extract|update|save|write|store) memor(y|ies)|memory (extract|updat|writ)\w+|summari[sz]e {_CHAT})\b"
)
_GUARD = re.compile(r"guardrail|moderat(or|ion)|jailbreak|prompt injection|\bunsafe\b|\btoxic", re.IGNORECASE)
_VERDICT = re.compile(r"\W*((un)?safe|pass(ed)?|approved|allow(ed)?|compliant|clean)\W*", re.IGNORECASE)
_BLOCKS = re.compile(
    r"""\W*(unsafe|block(ed)?|flagged)(\W*\Z|\s*[\n:])
    | \{.*"((is_)?(flagged|blocked|unsafe)":\s*true | (is_)?(safe|allowed)":\s*false)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_WRITES = re.compile(r"(\btitles?\b|제목)|summar|요약", re.IGNORECASE)
_OF_THE_CHAT = re.compile(rf"\b{_CHAT}s?\b|대화|채팅", re.IGNORECASE)
_OF_A_WORK = re.compile(r"\b(post|article|story|essay|report|product|video|book|paper|listing)\b", re.I)
_LABEL = re.compile(r"([^\s.!?]+ ){1,7}[^\s.!?]+")
_SPEAKER = re.compile(r"^\W{0,3}(user|human|assistant|ai)\W{0,3}:", re.IGNORECASE | re.MULTILINE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
BLOCKED = "a guardrail blocked it, and what the user was told instead is not in the trace"
_OPENING = 200  # characters of a prompt that say what it is for; an agent's later rules mention anything


def set_aside(tree: Tree) -> bool:
    """Marks them, and the spans that hold nothing else, unless they are all there is. True if it did."""
    speakers = [node for node in tree.nodes if _speaks(node)]
    if speakers and _blocks(speakers[-1]):
        speakers[-1].advice = BLOCKED
    chores = _chores_among(speakers) if len(speakers) > 1 else set()
    if len(speakers) > 1 and not speakers[-1].is_critic and _is_the_job(speakers):
        chores.discard(speakers[-1])
    if len(speakers) > 1 and review_by(speakers[-1], speakers[-2]) is not None:
        chores.add(speakers[-1])
    if len(chores) in (0, len(speakers)):
        return False
    working = {each for node in speakers if node not in chores for each in (node, *node.above())}
    for node in chores:
        reply = guessing.reply_of(node)
        for each in (node, *node.above()):
            if each not in working:
                each.is_chore = True
            elif each.repeats_last and reply and guessing.holds(each.outputs, reply):
                each.outputs, each.said = None, []
                each.run = each.run and Run(each.run.question, None)
    return True


def _speaks(node: Node) -> bool:
    """A model call, or an agent that was traced without its calls."""
    is_lowest = node.is_model or (node.kind == "agent" and not node.first_model)
    return is_lowest and not node.in_tool and bool(node.heard)


def _blocks(node: Node) -> bool:
    """A classifier that is traced alone may be the whole application."""
    reply = guessing.reply_of(node)
    is_guard = _GUARD.search(f"{_opening([node])} {words_of(node)}")
    return bool(node.parent and reply and _BLOCKS.match(reply.text) and (is_guard or len(reply.text) < 20))


def _is_the_job(speakers: list[Node]) -> bool:
    """Whether the last call titles or sums up the user's material, and not the exchange before it."""
    *others, node = speakers
    opening, reply = _opening([node], last_question(node.heard)), guessing.reply_of(others[-1])
    if not (reply and (writes := _WRITES.search(opening))) or _GUARD.search(opening):
        return False
    request, question = (last_question(each.heard) or "" for each in (node, others[0]))
    told = " ".join(chat.text for chat in node.heard)
    is_handed_on = reply.text.strip() in told and question not in told
    is_alone = not any(chat.role == "assistant" for chat in node.heard)
    if writes[1]:
        return not _OF_THE_CHAT.search(opening) and (is_handed_on or bool(_OF_A_WORK.search(opening)))
    return is_handed_on or (request == question and is_alone and len(request) > 3 * len(reply.text))


def _opening(own: list[Node], request: str | None = None) -> str:
    prompt = next((chat.text for each in own for chat in each.heard if chat.role == "system"), None)
    return (prompt or request or "").strip()[:_OPENING]


def _chores_among(speakers: list[Node]) -> set[Node]:
    held = Counter(each for node in speakers for each in (node, *node.above()))
    asked: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in speakers:
        asked[last_question(node.heard)].append(node)
    replies = {reply.text.strip() for reply in map(guessing.reply_of, speakers) if reply}
    chores = set()
    for question, same in asked.items():
        # A request that several were sent is the user's, and no instruction.
        request = question if len(same) == 1 else None
        for node in same:
            own = [node, *(each for each in node.above() if held[each] == 1)]
            if node.is_critic or _is_chore(own, request) or _comments(node, request, replies):
                chores.add(node)
        authors = [node for node in same if node not in chores]
        if len(authors) > 1 and _labels(authors[-1], authors[-2]):
            chores.add(authors[-1])
    return chores


def _is_chore(own: list[Node], request: str | None) -> bool:
    """`own` is a call, and then the spans that hold no other."""
    node = own[0]
    if node.heard[-1].role == "tool" or any(chat.calls for chat in node.said):
        return False
    opening = _opening(own, request)
    reply = answer.text if (answer := guessing.reply_of(node)) else ""
    is_brief = len(reply) < 20 or isinstance(decoded(reply), dict)
    if _TASK.search(opening) or _VERDICT.fullmatch(reply) or (is_brief and _GUARD.search(opening)):
        return True
    return any(_NAME.search(words_of(each)) for each in own)


def _comments(node: Node, request: str | None, replies: set[str]) -> bool:
    """Whether it was handed a transcript that ends on an answer of this trace, and wrote no new version."""
    *before, last = _SPEAKER.split(request or "")
    if len(before) < 4 or before[-1].lower() in ("user", "human") or not (reply := guessing.reply_of(node)):
        return False
    words = set(reply.text.split())
    quoted = (set(each.split()) for each in replies if last.strip().startswith(each))
    return any(2 * len(each & words) < len(each) for each in quoted)


def _labels(node: Node, before: Node) -> bool:
    """Whether it saw only a question that was already answered, and gave a few words, but no sentence."""
    reply, answer = guessing.reply_of(node), guessing.reply_of(before)
    if not (reply and answer and prose(answer.text) and _LABEL.fullmatch(reply.text.strip())):
        return False
    if node.heard[-1].role != "user" or any(answer.text.strip() in chat.text for chat in node.heard):
        return False
    return len(answer.text) > len(reply.text) * (1 if before.heard[-1].role == "tool" else 3)


def words_of(node: Node) -> str:
    """The names of a span and of its agent, as lower-case words."""
    named = label(node.span.attributes, "gen_ai.agent.name", "agent_name", "ai.telemetry.functionId")
    return _WORD_BREAK.sub(" ", f"{node.span.name} {node.name or ''} {named or ''}").lower()
