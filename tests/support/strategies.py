"""Hypothesis strategies for fuzzing."""

from hypothesis import strategies as st

any_text = st.text(st.characters(exclude_categories=()))  # lone surrogates too, as JSON allows

any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def mutations(draw, value):
    """The JSON value, with one part of it removed or replaced by anything at all."""
    if not (isinstance(value, dict | list) and value) or draw(st.integers(0, 9)) == 9:
        return draw(any_json)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 9)) == 9:
        del copy[key]
    else:
        copy[key] = draw(mutations(value[key]))
    return copy
