import subprocess
import sys

EXTRAS = "dask distributed starlette uvicorn pandas sklearn openTSNE umap ot onnxruntime"


def test_star_import_without_extras():
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({EXTRAS.split()}))\n"
        "from wordvane import *\n"
        "print(train.__name__, explore.__name__, 'TextVectorizer' in dir())"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == ["train", "explore", "False"]
