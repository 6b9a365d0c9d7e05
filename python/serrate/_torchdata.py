"""What torchdata's StatefulDataLoader does not tell a dataset."""

import sys
import traceback


def is_replaying() -> bool:
    """Whether the workers that are starting will have their first batches dropped.

    A loader restores its workers to its latest snapshot, then drops a batch for each step that it took since. Workers
    are not given that count, so it is read from the loader that is starting them. That is on the stack in a forked
    worker, and while the dataset is pickled for a spawned one.
    """
    module = sys.modules.get("torchdata.stateful_dataloader")
    if module is None:
        return False
    for frame, _ in traceback.walk_stack(sys._getframe()):
        is_of_torchdata = frame.f_globals.get("__package__") == module.__name__
        if is_of_torchdata and isinstance(loader := frame.f_locals.get("self"), module.StatefulDataLoader):
            state = loader.next_iter_state
            return state is not None and state.get("_steps_since_snapshot") != 0
    return False
