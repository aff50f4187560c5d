"""What routing may never do, whatever the scene."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from relay_fsm.core import events as e
from relay_fsm.core.chat import Chat, Flaw, Reply, Vote
from relay_fsm.core.events import ChatMessage, Role, Standing, Why
from relay_fsm.core.machine import begin
from relay_fsm.core.prompt import State
from relay_fsm.core.routing import Deliver, Hint, Ignore, Route, Tell, route
from relay_fsm.core.routing.scene import Scene
from relay_fsm.core.words import split_tag
from tests.support.strategies import any_text

NOW = 1000.0
TAGS = ("a1a1", "b2b2", "c3c3")
# The rules turn on 2, 5, 10 and 300 seconds.
times = st.sampled_from([NOW - ago for ago in (20, 0, 1, 3, 4, 6, 9, 11, 299, 301, 400)])
rarely = st.sampled_from([False] * 4 + [True])


@st.composite
def prompts(draw, tag):
    standing = draw(st.sampled_from([Standing.BESIDE_DIALOG, Standing.AFTER_TURN]))
    opened = e.Opened("any", standing, draw(st.sampled_from("st")), "project", 900, 900, 0, tag=tag)
    state = draw(st.sampled_from([State.SENT, State.SENT, State.ANSWERED, State.QUIETED, *State]))
    prompt = begin(tag, opened, 0)._replace(state=state)
    if state is State.HELD:
        return prompt
    sent = draw(times)
    prompt = prompt._replace(parts=draw(st.integers(1, 2)), parts_posted=1, completed=sent)
    if state is State.SENDING:
        return prompt._replace(completed=draw(st.sampled_from([None, sent])))
    why = Why.REPLACED if (state, standing) == (State.QUIETED, Standing.AFTER_TURN) else None
    return prompt._replace(sent=sent, why=why, ended=None if prompt.is_open else draw(times))


sent_prompts = prompts(TAGS[0]).filter(lambda prompt: prompt.state is State.SENT)


@st.composite
def situations(draw):
    known = [draw(prompts(tag)) for tag in TAGS[: draw(st.integers(1, 3))]]
    shown = draw(st.permutations([p for p in known if p.is_shown]))
    posts = [ChatMessage(0, p.id, Role.PART, 0, p.sent or NOW, p.sent or NOW, p.id) for p in shown]
    if draw(rarely):
        role = draw(st.sampled_from([Role.LOOSE, Role.STRAY]))
        posts.append(ChatMessage(0, None, role, 0, 0, draw(times), "loose"))
    posts = [p._replace(id=n) for n, p in enumerate(sorted(posts, key=lambda post: post.posted))]
    about = draw(st.sampled_from([None, None, *(post.ref for post in posts), "unknown"]))
    prefix = draw(st.sampled_from(["", "", "", "", "a1a1 ", "[b2b2] ", "[ffff] "]))
    text = prefix + draw(st.sampled_from(["y", "👍", "no", "add tests", "status"]) | any_text)
    reply = Reply(
        "key",
        draw(times),
        text,
        about,
        has_attachment=draw(rarely),
        was_delayed=draw(rarely),
        queued=NOW - draw(times) if draw(rarely) else 0,
    )
    if about and draw(rarely):
        reply = replace(reply, text=draw(st.sampled_from("👍👎😂")), reaction=True)
    elif about and draw(rarely):
        reply = replace(reply, text="", vote=Vote((0,), 1))
    by_id, tag = {prompt.id: prompt for prompt in known}, split_tag(reply.text)
    named = next((post for post in posts if post.ref == about), None)
    return reply, Scene(
        NOW,
        Chat(holds_notes=draw(st.booleans())),
        open=tuple(prompt for prompt in known if prompt.is_open),
        lately_ended=tuple(prompt for prompt in known if not prompt.is_open),
        caught_up=draw(times),
        other_voice=next((post for post in posts if post.role is Role.STRAY), None),
        latest=tuple(posts),
        named=named,
        named_prompt=named and by_id.get(named.prompt),
        tagged=tag and by_id.get(tag.tag),
    )


@st.composite
def close_calls(draw):
    """Plain text under one waiting prompt, just after another has ended."""
    prompt = draw(sent_prompts)
    other = draw(prompts(TAGS[1]).filter(lambda prompt: not prompt.is_open))
    post = ChatMessage(0, prompt.id, Role.PART, 0, 0, prompt.sent, "ref")
    voice = ChatMessage(0, None, Role.STRAY, 0, 0, draw(times)) if draw(rarely) else None
    ended = (other,) if other.is_shown and not draw(rarely) else ()
    chat = Chat(holds_notes=draw(rarely))
    scene = Scene(NOW, chat, (prompt,), ended, draw(times), voice, latest=(post,))
    flags = {"was_delayed": draw(rarely), "has_attachment": draw(rarely)}
    return Reply("key", NOW, draw(st.sampled_from(["y", "y", "add tests"])), **flags), scene


@st.composite
def other_voices(draw):
    """A yes that would count, but that someone else has spoken."""
    prompt = draw(sent_prompts)
    post = ChatMessage(1, prompt.id, Role.PART, 0, 0, prompt.sent, "ref")
    voice = ChatMessage(0, None, Role.STRAY, 0, 0, draw(times))
    return Reply("key", NOW, "y"), Scene(NOW, Chat(), (prompt,), (), draw(times), voice, (post,))


def is_or_succeeds(prompt, other):
    turns = {prompt.standing, other.standing} == {Standing.AFTER_TURN}
    return prompt == other or (turns and prompt.session == other.session)


@settings(max_examples=4000)
@given(situations() | close_calls() | other_voices())
def test_a_reply_is_delivered_only_where_it_can_have_been_meant(situation):
    reply, scene = situation
    found = route(reply, scene)
    assert isinstance(found, Route)
    if not isinstance(found, Deliver):
        return
    prompt, tag = found.prompt, split_tag(reply.text)
    assert prompt.state is State.SENT
    assert not reply.has_attachment
    assert prompt.parts == 1 or reply.written >= prompt.completed
    if scene.named_prompt:
        assert is_or_succeeds(prompt, scene.named_prompt)
        assert prompt == scene.named_prompt or not (reply.reaction or reply.vote)
    if scene.tagged and scene.tagged.is_shown:
        assert is_or_succeeds(prompt, scene.tagged)
        assert not (scene.named and scene.named.role is Role.STRAY)
        return
    assert not (tag and tag.bracketed)
    if reply.about:
        assert scene.named_prompt
        return
    assert scene.waiting == [prompt]
    assert scene.latest[-1].prompt == prompt.id
    assert reply.written - prompt.sent >= 2
    for other in scene.lately_ended:
        if not (other.why is Why.REPLACED and is_or_succeeds(prompt, other)):
            assert reply.written - other.ended >= (5 if other.state is State.ANSWERED else 10)
            assert other.state is State.ANSWERED or other.ended < scene.caught_up
    assert not reply.was_delayed
    if voice := scene.other_voice:
        assert voice.posted < min(scene.caught_up, reply.written - 300)
    if scene.chat.holds_notes:
        assert NOW - prompt.sent < 300
        assert reply.text != "add tests"


@settings(max_examples=500)
@given(situations(), st.sampled_from(Flaw))
def test_a_flawed_reply_does_nothing_and_is_told_so_if_it_would_have(situation, flaw):
    reply, scene = situation
    found = route(replace(reply, flaw=flaw), scene)
    assert isinstance(
        found, Tell if isinstance(route(reply, scene), Deliver) else Tell | Hint | Ignore
    )


@settings(max_examples=500)
@given(situations())
def test_a_plain_quote_of_a_sent_prompt_always_reaches_it(situation):
    reply, scene = situation
    prompt = scene.named_prompt
    if prompt and (prompt.state, prompt.parts, prompt.standing) == (State.SENT, 1, "beside_dialog"):
        quote = Reply("key", reply.written, "y", reply.about)
        assert route(quote, replace(scene, tagged=None)).prompt == prompt


@given(sent_prompts, st.sampled_from([None, Role.LOOSE, Role.STRAY]), st.booleans())
def test_a_yes_that_counts_alone_does_not_if_it_quotes_no_prompt(prompt, role, holds_notes):
    now = prompt.sent + 20
    post = ChatMessage(1, prompt.id, Role.PART, 0, 0, prompt.sent, "ref")
    scene = Scene(now, Chat(holds_notes=holds_notes), (prompt,), latest=(post,))
    assert isinstance(route(Reply("key", now, "y"), scene), Deliver)
    quoted = role and ChatMessage(0, None, role, 0, 0, 0, "old")
    found = route(Reply("key", now, "y", "old"), replace(scene, named=quoted))
    assert isinstance(found, Hint | Ignore)


@given(sent_prompts, times)
def test_a_yes_by_tag_counts_only_if_the_channel_got_it_after_the_prompt(prompt, handed_in):
    reply = Reply("key", NOW, f"{prompt.tag} y", queued=NOW - handed_in)
    found = route(reply, Scene(NOW, Chat(), (prompt,), tagged=prompt))
    assert isinstance(found, Deliver) == (handed_in >= prompt.completed)
