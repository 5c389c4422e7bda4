"""VideoPose3D's `data_2d_*.npz`: pickled dictionaries with one person's keypoints for each video."""

from zipfile import ZipFile

import numpy as np

from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.read.keypoints.detections import Detections, Facts, as_numbers, check_counts, with_scores
from monomocap.read.keypoints.layouts import find_layout
from monomocap.read.pickled import unpickled


def read_videopose3d(archive: ZipFile) -> Detections:
    """Read every video in the file, each as a shot of its own."""
    poses, metadata = unpickled(archive, "positions_2d"), unpickled(archive, "metadata")
    try:
        facts = Facts(find_layout(metadata.get("layout_name", "")), video=True)
        names, clips, frames = [], [], 0
        for name, actions in poses.items():
            for clip in (camera for cameras in actions.values() for camera in cameras):
                array = np.asarray(clip)
                length, joints, _ = array.shape
                check_counts(frames + length, 1, joints, frames + length)
                if size := metadata.get("video_metadata", {}).get(name):
                    facts.sizes |= dict.fromkeys(
                        range(frames, frames + length), checked_image_size((size["w"], size["h"]))
                    )
                # Detectron's four numbers are x, y, a logit and a probability.
                clips.append(with_scores(as_numbers(array[..., [0, 1, 3]] if array.shape[2] == 4 else array)))
                names.append(str(name))
                frames += length
        points = np.concatenate(clips)
    except InputError:
        raise
    except (TypeError, AttributeError, LookupError, ValueError) as error:
        raise InputError("not laid out as VideoPose3D writes its 2D keypoints") from error
    if len(clips) > 1:
        facts.notes.append(f"Its {len(clips)} videos follow each other as shots, from {names[0]} to {names[-1]}.")
    shot = np.repeat(np.arange(len(clips)), [len(clip) for clip in clips])
    return Detections(points, np.arange(frames), range(frames), facts, shot=shot)
