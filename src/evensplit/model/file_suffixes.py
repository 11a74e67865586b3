"""File extensions, in lower case, that identify images, audio and other sample files."""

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
"""A regex, for RE2 and `re`, that matches the extension of a file that holds one sample."""
