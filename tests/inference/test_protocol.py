import io
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pcstudio.inference import protocol
from pcstudio.inference.messages import Message, Report, Request
from pcstudio.inference.replies import Result
from pcstudio.inference.source import Source

names = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=8)
leaves = st.one_of(
    st.none(),
    st.integers(),
    names,
    st.binary(max_size=20),
    st.builds(Source, names, names, names),
    st.tuples(names, st.integers()),
    arrays.arrays(st.sampled_from(["f4", ">f8", "u1", "i8", "?"]), arrays.array_shapes(min_dims=0, min_side=0)),
)
values = st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3))


def sent(value):
    return b"".join(protocol.encode(Report("done", 0, value)))


@given(values, values)
def test_messages_arrive_as_sent(first, second):
    stream = io.BytesIO(sent(first) + sent(second))
    np.testing.assert_equal(protocol.read(stream).value, first)
    np.testing.assert_equal(protocol.read(stream).value, second)


@given(values, st.floats(0, 0.99))
def test_a_message_cut_short_reads_as_the_end(value, share):
    data = sent(value)
    with pytest.raises(EOFError):
        protocol.read(io.BytesIO(data[: int(len(data) * share)]))


def test_a_file_name_that_is_not_unicode_survives():
    source = Source("caf\udce9.ply")
    assert protocol.read(io.BytesIO(sent(source))).value == source


@pytest.mark.parametrize("value", [object(), np.array([object()])])
def test_objects_are_refused_rather_than_pickled(value):
    with pytest.raises(TypeError):
        sent(value)


def test_records_arrive_as_their_own_types():
    result = protocol.read(io.BytesIO(sent(Result("cup", 0.5, False, (("cup", 0.5),))))).value
    assert (result.label, result.top) == ("cup", (("cup", 0.5),))


def test_every_request_has_a_handler():
    kinds = [kind for kind in Message.registered.values() if issubclass(kind, Request) and not kind.__subclasses__()]
    for kind in (kind for kind in kinds if kind.__module__.startswith("pcstudio")):
        module = import_module(f"pcstudio.inference.handlers.{kind.module}")
        assert kind.handle.__module__ == module.__name__
