from .analysis.projection import Projection as Projection
from .analysis.projection import pca as pca
from .analysis.projection import project as project
from .cli.display import show_progress as show_progress
from .formats.registry import load as load
from .formats.registry import save as save
from .runtime.errors import FileError as FileError
from .runtime.errors import MissingExtraError as MissingExtraError
from .runtime.errors import ResourceError as ResourceError
from .runtime.errors import SettingError as SettingError
from .runtime.errors import TrainingError as TrainingError
from .runtime.errors import UnknownWordError as UnknownWordError
from .runtime.errors import WordvaneError as WordvaneError
from .runtime.errors import WordvaneWarning as WordvaneWarning
from .vectors.queries import Neighbor as Neighbor
from .vectors.vectors import Vectors as Vectors
from .vectors.vocabulary import Vocabulary as Vocabulary
from .viz.output import save_figure as save_figure
from .viz.scatter import plot as plot

__version__: str
