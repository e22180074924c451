"""Whole files on any storage, through the code under test."""

from warcgraph import storage


def write(path, data=b"x"):
    with storage.create(path) as stream:
        stream.write(data)
    return path


def read(path, offset=0):
    with storage.open_file(path) as stream:
        stream.seek(offset)
        return stream.read()


def names(files, root):
    return sorted(file.path.removeprefix(f"{root}/") for file in files)
