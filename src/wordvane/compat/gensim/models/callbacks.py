"""The base class of training callbacks."""

from typing import Any

from wordvane.compat.gensim._errors import make_module_getattr

__getattr__ = make_module_getattr(__name__)


class CallbackAny2Vec:
    """Hooks that receive the model during training. They may read, change or save its weights."""

    def on_train_begin(self, model: Any) -> None:
        """Run before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Run before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Run after each epoch."""

    def on_train_end(self, model: Any) -> None:
        """Run after the last epoch."""
