"""Settings for the tests and for the kernels that nbval starts."""

import os

from hypothesis import settings

os.environ["TQDM_DISABLE"] = "1"  # on a slow machine a progress bar would count as output

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
