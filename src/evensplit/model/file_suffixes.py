"""The suffixes by which a file, or a cell that names one, is known. All are in lower case."""

IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jpe", "jfif", "jp2", "mpo", "png", "bmp", "gif", "webp", "tif", "tiff"}
    | {"avif", "heic", "heif", "ppm", "pgm", "pbm", "pnm", "dng"}
)
AUDIO_SUFFIXES = frozenset({"wav", "mp3", "flac", "ogg", "oga", "opus", "m4a", "aac", "aiff", "au"})
_VIDEO = {"mp4", "avi", "mov", "mkv", "webm", "mpg", "mpeg"}
_ARRAYS = {"dcm", "nii", "svs", "edf", "npy", "npz", "mat", "h5", "pt"}
_DOCUMENTS = {"txt", "pdf", "docx", "html", "xml", "json", "csv", "svg"}

_ALL = sorted(IMAGE_SUFFIXES | AUDIO_SUFFIXES | _VIDEO | _ARRAYS | _DOCUMENTS)
FILE_SUFFIX = rf"(?i:\.(?:{'|'.join(_ALL)})(?:\.gz)?)$"
"""The end of the name of a file that holds one sample, as a pattern for RE2 and for `re`."""
