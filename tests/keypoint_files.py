"""Writes (T, N, K, 3) keypoints as each tool does. Absent joints and people are NaN; N counts people."""

import json

import numpy as np
from figures import CAMERA, film, make_capture

from monomocap.core import Skeleton
from monomocap.read.keypoints.layouts import LAYOUTS

SIZE = CAMERA.image_size
GIVEN = {"fps": 30, "image_size": SIZE}
COCO = LAYOUTS["coco17"]


def walking(frames=12, layout="coco17"):
    """Two walkers, in quarters of a pixel and with scores that differ."""
    filmed = film(make_capture(times=np.arange(frames) / 30))
    points = Skeleton(LAYOUTS[layout]).gather(filmed.keypoints, filmed.joint_names).astype(float)
    points = np.round(points * 4) / 4
    points[..., 2] -= np.random.default_rng(0).integers(0, 4, points.shape[:2]) / 8
    return points.reshape(frames, 2, -1, 3)


def people_of(frame):
    """Yield the number and the (K, 3) joints of everyone who is there, with zeros for the absent ones."""
    for number, person in enumerate(frame):
        if not np.isnan(person).all():
            yield number, np.where(np.isnan(person[:, 2:]), 0, person)


def everyone(points):
    return [(time, number, person) for time, frame in enumerate(points) for number, person in people_of(frame)]


def flat(person):
    return person.ravel().tolist()


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def dumped(path, document):
    return written(path.with_suffix(".json"), json.dumps(document))


def tabled(path, rows):
    cells = (("" if cell != cell else str(cell) for cell in row) for row in rows)
    return written(path.with_suffix(".csv"), "".join(",".join(row) + "\n" for row in cells))


def openpose(path, points, key="pose_keypoints_2d", tracked=False):
    for time, frame in enumerate(points):
        people = [{"person_id": [number if tracked else -1], key: flat(each)} for number, each in people_of(frame)]
        dumped(path / f"cam2_{time:012}_keypoints", {"version": 1.3, "people": people})
    return path


def pose2sim(path, points):
    for time, frame in enumerate(points):
        people = [{"person_id": [-1], "pose_keypoints_2d": flat(person)} for person in frame]
        dumped(path / f"img{time + 7}_{time:06}", {"version": 1.3, "people": [*people, {}]})
    return path


def alphapose(path, points, tracked=False):
    return dumped(
        path,
        [
            {
                "image_id": f"{time}.jpg",
                "keypoints": flat(person),
                "score": 2.9,
                "idx": number + 1 if tracked else [0.0],
            }
            for time, number, person in everyone(points)
        ],
    )


def alphapose_by_image(path, points, keys=("people", "pose_keypoints_2d")):
    frames = {}
    for time, _, person in everyone(points):
        frames.setdefault(f"{time}.jpg", {"version": "AlphaPose v0.3", keys[0]: []})[keys[0]] += [
            {keys[1]: flat(person)}
        ]
    return dumped(path, frames)


def coco_results(path, points):
    results = [{"image_id": time + 1, "keypoints": flat(person), "score": 0.8} for time, _, person in everyone(points)]
    return dumped(path, results[::-1])


def coco_annotations(path, points, sizes=None):
    sizes = sizes or [SIZE] * len(points)
    return dumped(
        path,
        {
            "annotations": [{"image_id": time, "keypoints": flat(person)} for time, _, person in everyone(points)],
            "images": [{"id": time, "width": width, "height": height} for time, (width, height) in enumerate(sizes)],
            "categories": [{"name": "person", "keypoints": COCO}],
        },
    )


def _instances(frame):
    return [{"keypoints": each[:, :2].tolist(), "keypoint_scores": flat(each[:, 2])} for _, each in people_of(frame)]


def mmpose_demo(path, points):
    frames = [{"frame_id": time + 1, "instances": _instances(frame)} for time, frame in enumerate(points)]
    return dumped(path, {"meta_info": {"keypoint_id2name": dict(enumerate(COCO))}, "instance_info": frames})


def mmpose_inferencer(path, points):
    return dumped(path, [{"frame_id": time, "instances": _instances(frame)} for time, frame in enumerate(points)])


def mmpose_images(path, points):
    for time, frame in enumerate(points):
        dumped(path / f"{time}", _instances(frame))
    return path


def openpifpaf_video(path, points):
    lines = (
        {
            "frame": time + 1,
            "predictions": [{"keypoints": flat(each), "id_": number + 1} for number, each in people_of(frame)],
        }
        for time, frame in enumerate(points)
    )
    return written(path.with_suffix(".json"), "".join(json.dumps(line) + "\n" for line in lines))


def ultralytics(path, points, width=3, confidence=False, tracked=False):
    lines = {}
    for time, number, person in everyone(points):
        shares = person / (*SIZE, 1)
        seen = shares[person[:, 2] != 0, :2]
        low, high = (seen.min(0), seen.max(0)) if len(seen) else np.zeros((2, 2))
        with np.errstate(invalid="ignore"):
            line = [
                0,
                *(low + high) / 2,
                *high - low,
                *flat(shares[:, :width]),
                *[0.87] * confidence,
                *[number + 1] * tracked,
            ]
        lines.setdefault(time, []).append(" ".join(f"{value:g}" for value in line) + "\n")
    for time, text in lines.items():
        written(path / f"clip_{time + 1}.txt", "".join(text))
    return path


def deeplabcut(path, points):
    columns = [(f"ind{n}", name, c) for n in range(points.shape[1]) for name in COCO for c in ("x", "y", "likelihood")]
    people, parts, coords = zip(*columns, strict=True)
    header = [["scorer", *["DLC"] * len(parts)], ["individuals", *people], ["bodyparts", *parts], ["coords", *coords]]
    if points.shape[1] == 1:
        del header[1]
    return tabled(path, header + [[time, *flat(frame)] for time, frame in enumerate(points)])


def long_table(path, points):
    rows = [
        [time, number, name, *joint]
        for time, number, person in everyone(points)
        for name, joint in zip(COCO, person.tolist(), strict=True)
        if joint[2]
    ]
    return tabled(path, [["frame", "person", "joint", "x", "y", "score"], *rows])


def wide_table(path, points, heading="{joint}_{axis}", names=COCO, when="frame", at=lambda time: time):
    header = [heading.format(joint=name, axis=axis) for name in names for axis in ("x", "y", "score")]
    return tabled(path, [[when, *header], *([at(time), *flat(person)] for time, _, person in everyone(points))])


def npy(path, points):
    np.save(path.with_suffix(".npy"), points)
    return path.with_suffix(".npy")


def npz(path, points, **others):
    np.savez(path.with_suffix(".npz"), **({"poses": points} | others))
    return path.with_suffix(".npz")


def own(path, points):
    frame, slot = np.nonzero(~np.isnan(points).all((2, 3)))
    times = np.arange(len(points)) / 30
    np.savez(
        path.with_suffix(".npz"),
        keypoints=points[frame, slot],
        frame=frame,
        timestamps=times,
        joint_names=COCO,
        image_size=SIZE,
    )
    return path.with_suffix(".npz")


def videopose3d(path, points):
    """Each person becomes a video, without scores."""
    videos = {f"video{n}": {"custom": [points[:, n, :, :2].astype("f4")]} for n in range(points.shape[1])}
    metadata = {"layout_name": "coco", "video_metadata": {name: {"w": SIZE[0], "h": SIZE[1]} for name in videos}}
    np.savez(path.with_suffix(".npz"), positions_2d=videos, metadata=metadata)
    return path.with_suffix(".npz")


WRITERS = {
    "openpose": openpose,
    "openpose 1.0": lambda *args: openpose(*args, key="pose_keypoints"),
    "openpose tracked": lambda *args: openpose(*args, tracked=True),
    "pose2sim": pose2sim,
    "alphapose": alphapose,
    "alphapose tracked": lambda *args: alphapose(*args, tracked=True),
    "alphapose open": alphapose_by_image,
    "alphapose cmu": lambda *args: alphapose_by_image(*args, keys=("bodies", "joints")),
    "coco results": coco_results,
    "coco annotations": coco_annotations,
    "mmpose demo": mmpose_demo,
    "mmpose inferencer": mmpose_inferencer,
    "mmpose images": mmpose_images,
    "openpifpaf video": openpifpaf_video,
    "ultralytics": ultralytics,
    "ultralytics tracked": lambda *args: ultralytics(*args, confidence=True, tracked=True),
    "deeplabcut": deeplabcut,
    "long table": long_table,
    "wide table": wide_table,
    "npy": npy,
    "npz": npz,
    "own": own,
}
"""Those that hold several people with scores. Each takes a path without a suffix, and returns the one to read."""


def assert_holds(keypoints, points, names=COCO):
    """Check that what was read is these (T, N, K, 3) keypoints, in whatever order of people and joints."""
    frame, slot = np.nonzero(~np.isnan(points).all((2, 3)))
    got, wanted = Skeleton(names).gather(keypoints.keypoints, keypoints.joint_names), points[frame, slot]
    assert sorted(keypoints.frame) == frame.tolist()
    got, wanted = (
        rows[np.lexsort((np.nanmean(rows[..., 0], 1), when))]
        for rows, when in ((got, keypoints.frame), (wanted, frame))
    )
    np.testing.assert_allclose(got, wanted, atol=2e-3)
