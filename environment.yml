name: course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - numpy>=2.0
  - pandas>=2.2.2
  - matplotlib-base>=3.9
  - pillow>=10.0
  - ipython>=8.18
  - ipywidgets>=8.1.5
  - jupyterlab>=4.5
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pooch>=1.8
  - nbval>=0.11
  - pytest>=8.0
  - pytest-xdist>=3.5
  - hypothesis>=6.100
  - jupytext>=1.16
  - markdown-it-py>=3.0
  - nbclient>=0.10
  - pip
  - pip:
      - --editable .
