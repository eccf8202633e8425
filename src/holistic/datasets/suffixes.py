"""The suffixes of picture files: those that are read, and those that are refused by name."""

from pathlib import Path

READ_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".gif", ".webp", ".avif"}
    | {".tif", ".tiff", ".bmp", ".tga", ".qoi", ".jp2", ".j2k", ".jpx"}
    | {".ppm", ".pgm", ".pbm", ".pnm", ".pfm"}
)
_CAMERA_RAW = {
    ".3fr",
    ".arw",
    ".cr2",
    ".cr3",
    ".crw",
    ".dng",
    ".erf",
    ".gpr",
    ".iiq",
    ".kdc",
    ".mrw",
} | {".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srw", ".x3f"}
UNREAD_KINDS = {
    **dict.fromkeys(_CAMERA_RAW, "a camera's raw file"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "a HEIF photo"),
    **dict.fromkeys((".psd", ".xcf"), "an editor's layered file"),
    **dict.fromkeys((".czi", ".lif", ".nd2", ".ndpi", ".svs"), "a microscope's own file"),
    ".dcm": "a DICOM file",
    ".exr": "an OpenEXR file",
    ".jxl": "a JPEG XL file",
}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES
