import copy
import pickle

import pytest

from effectspan.context.patching import Patches


class Search:
    def run(self):
        return self

    @classmethod
    def make(cls):
        return cls

    @staticmethod
    def help():
        return "help"


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda method: pickle.loads(pickle.dumps(method))])
def test_a_patched_method_can_be_copied_and_pickled(clone):
    patches, search = Patches(), Search()
    for name in ("run", "make", "help"):
        patches.wrap(Search, name, lambda wrapped, _, args, kwargs: ("patched", wrapped(*args, **kwargs)))
    try:
        mark, holder = clone(search.run)()
        assert (mark, type(holder), holder is search) == ("patched", Search, clone is copy.copy)
        assert clone(Search.run)(search) == ("patched", search)
        assert clone(search.make)() == ("patched", Search)
        assert clone(search.help)() == ("patched", "help")
    finally:
        patches.undo()
