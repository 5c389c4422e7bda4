"""Made-up walkers written in the layouts of the public data sets. Each writer returns `BODY` joints in the camera."""

import json

import numpy as np
from figures import walker, world_to_camera
from scipy.io import savemat

from monomocap.core import BODY, Camera, Keypoints

FRAMES = 30
STUDIO = Camera(np.array([[1500, 0, 1030], [0, 1495, 1045], [0, 0, 1]]), (2048, 2048))
OUTDOOR = Camera(np.array([[1100, 0, 940], [0, 1102, 530], [0, 0, 1]]), (1920, 1080))
DOME = Camera(np.array([[1400, 0, 950], [0, 1396, 560], [0, 0, 1]]), (1920, 1080), [-0.28, 0.18, 0, 0, -0.04])
HUMAN36M = Camera(np.array([[1145, 0, 512], [0, 1144, 515], [0, 0, 1]]), (1000, 1000), [-0.2, 0.24, 0, 0, 0])
STREET = Camera(np.array([[707, 0, 604], [0, 707, 180], [0, 0, 1]]), (1242, 375))
SERIALS = ("54138969", "55011271", "58860488", "60457274")
TO_CAMERA = world_to_camera()

MPI_17 = """head_top neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist right_hip
    right_knee right_ankle left_hip left_knee left_ankle pelvis spine nose"""
MPI_28 = """- - - spine pelvis neck nose head_top - left_shoulder left_elbow left_wrist - - right_shoulder right_elbow
    right_wrist - left_hip left_knee left_ankle - - right_hip right_knee right_ankle - -"""
PANOPTIC_19 = """neck nose pelvis left_shoulder left_elbow left_wrist left_hip left_knee left_ankle right_shoulder
    right_elbow right_wrist right_hip right_knee right_ankle nose left_ear nose right_ear"""
HUMAN36M_32 = """pelvis right_hip right_knee right_ankle - - left_hip left_knee left_ankle - - - spine neck nose
    head_top - left_shoulder left_elbow left_wrist - - - - - right_shoulder right_elbow right_wrist - - - -"""
COCO_17 = """nose nose nose left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow left_wrist
    right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle"""


def pick(points, order):
    """Arrange `BODY` joints in a data set's order. A dash is a joint that is never read, and gets a heel."""
    return points[..., BODY.indices(order.replace("-", "left_heel").split()), :]


def walkers(fps, people=2):
    """Return (T, people, J, 3) in the world."""
    times = np.arange(FRAMES) / fps
    return np.stack([walker(times, (1.5, 5), 60), walker(times, (-2, 7), -80, 1.8, phase=0.3)][:people], 1)


def in_camera(world, transform=TO_CAMERA):
    return world @ transform[:3, :3].T + transform[:3, 3]


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_mupots(folder, name="TS1", camera=STUDIO):
    """The second person is invalid in the first three frames, and the first one's right wrist is occluded."""
    truth = in_camera(walkers(30))
    cells, occlusion = np.empty(truth.shape[:2], object), np.empty(truth.shape[:2], object)
    for frame, person in np.ndindex(cells.shape):
        valid = person == 0 or frame >= 3
        points = pick(truth[frame, person], MPI_17)
        fields = {"annot2": camera.project(points), "annot3": points * 1000, "univ_annot3": points * 1100}
        cells[frame, person] = {key: values.T * valid for key, values in fields.items()} | {"isValidFrame": int(valid)}
        occlusion[frame, person] = (np.arange(17) == 4).astype(np.uint8)[None] * (person == 0)
    savemat(made(folder / name / "annot.mat"), {"annotations": cells})
    savemat(folder / name / "occlusion.mat", {"occlusion_labels": occlusion})
    return truth


def write_3dhp_test(folder, name="TS1", valid=None):
    import h5py

    truth = in_camera(walkers(25, 1))
    points = pick(truth, MPI_17)
    with h5py.File(made(folder / name / "annot_data.mat"), "w", userblock_size=512) as file:
        file["annot2"], file["annot3"], file["univ_annot3"] = STUDIO.project(points), points * 1000, points * 1100
        file["valid_frame"] = np.ones((FRAMES, 1)) if valid is None else np.float64(valid)[:, None]
    return truth


def write_3dhp_training(folder, take="S1/Seq1"):
    """Each camera looks down one degree more than the one before. Returns what the first sees."""
    views = [in_camera(walkers(25, 1), world_to_camera(1.5, 8 + number)) for number in range(14)]
    fields = {name: np.empty((14, 1), object) for name in ("annot2", "annot3", "univ_annot3")}
    for number, points in enumerate(pick(view, MPI_28) for view in views):
        for name, values in zip(fields, (STUDIO.project(points), points * 1000, points * 1100), strict=True):
            fields[name][number, 0] = values.reshape(FRAMES, -1)
    savemat(
        made(folder / take / "annot.mat"), fields | {"cameras": np.arange(14), "frames": np.arange(FRAMES)[:, None]}
    )
    return views[0]


def write_panoptic(folder, name="160906_pizza1", first=100, old=False):
    """A third body stands behind the cameras, and the first one's left wrist is never reconstructed."""
    world = walkers(29.97)
    to_dome = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
    lens = {"K": DOME.intrinsics.tolist(), "distCoef": DOME.distortion.tolist(), "resolution": [1920, 1080]}
    pose = {"R": (TO_CAMERA[:3, :3] @ to_dome.T).tolist(), "t": (TO_CAMERA[:3, 3:] * 100).tolist()}
    cameras = [{"name": name, "type": "hd"} | lens | pose for name in ("00_06", "00_16", "00_30")]
    made(folder / name / f"calibration_{name}.json").write_text(json.dumps({"cameras": cameras}))
    order = " ".join(PANOPTIC_19.replace("nose", "head_top").split()[:15]) if old else PANOPTIC_19
    for frame, people in enumerate(world):
        joints = pick(np.stack([*people, people[0] - (0, 9, 0)]), order) @ to_dome.T * 100
        joints = np.concatenate([joints, np.full_like(joints[..., :1], 0.7)], -1)
        joints[0, 5] = (0, 0, 0, -1)
        bodies = [{"id": number, f"joints{len(body)}": body.ravel().tolist()} for number, body in enumerate(joints)]
        poses = folder / name / ("hdPose3d_stage1" if old else "hdPose3d_stage1_coco19")
        made(poses / f"body3DScene_{first + frame:08}.json").write_text(json.dumps({"version": 0.7, "bodies": bodies}))
    return in_camera(world)


def write_human36m(folder, actions=("Walking", "Walking 1", "Photo")):
    """Also writes detections, which are two frames too long as the real ones are."""
    world, subjects = walkers(50, 1), ("S1", "S5", "S9")
    poses = pick(world[:, 0], HUMAN36M_32).astype(np.float32)
    np.savez_compressed(
        made(folder / "data_3d_h36m.npz"), positions_3d={s: dict.fromkeys(actions, poses) for s in subjects}
    )
    lens = {"calibration_matrix": HUMAN36M.intrinsics.tolist(), "distortion": HUMAN36M.distortion.tolist()}
    pose = {"R": TO_CAMERA[:3, :3].tolist(), "t": (TO_CAMERA[:3, 3:] * 1000).tolist()}
    cameras = {
        "intrinsics": dict.fromkeys(SERIALS, lens),
        "extrinsics": dict.fromkeys(subjects, dict.fromkeys(SERIALS, pose)),
    }
    (folder / "camera-parameters.json").write_text(json.dumps(cameras))
    pixels = HUMAN36M.project(pick(in_camera(world[:, 0]), COCO_17)).astype(np.float32)
    views = [np.concatenate([pixels, pixels[-2:]]) + number for number in range(4)]
    detections = {subject: dict.fromkeys(actions, views) for subject in subjects}
    np.savez_compressed(folder / "data_2d.npz", positions_2d=detections, metadata={"layout_name": "coco"})
    return in_camera(world)


def write_kitti(folder, photographs=3):
    """Two pedestrians and a car in each photograph. PifPaf, whose files go to `pifpaf`, misses the second."""
    truth = in_camera(walkers(10) + np.array([0, 6, 0]), world_to_camera(1.65, 0))[:photographs]
    shift = np.array([0.06, 0, 0.005])
    projection = " ".join(map(str, (STREET.intrinsics @ np.column_stack([np.eye(3), shift])).ravel()))
    for number, people in enumerate(truth):
        lines = ["Car 0.00 0 1.85 387.63 181.54 423.81 203.12 1.67 1.87 3.69 -16.53 2.39 58.49 1.57"]
        for person in people:
            pixels, base = STREET.project(person), person[BODY.index("pelvis")] - shift + (0, 0.9, 0)
            numbers = [*(pixels.min(0) - 4), *(pixels.max(0) + 4), 1.8, 0.5, 0.9, *base, 0.1]
            lines.append("Pedestrian 0.00 0 -0.20 " + " ".join(f"{value:.5f}" for value in numbers))
        made(folder / "training" / "label_2" / f"{number:06}.txt").write_text("\n".join(lines) + "\n")
        made(folder / "training" / "calib" / f"{number:06}.txt").write_text(f"P0: {projection}\nP2: {projection}\n\n")
        joints = np.column_stack([STREET.project(pick(people[0], COCO_17)), np.full(17, 0.9)])
        found = [{"keypoints": joints.ravel().tolist()}]
        made(folder / "pifpaf" / f"{number:06}.png.predictions.json").write_text(json.dumps(found))
    return truth


def detected(truth, camera, fps=30):
    """Return exact keypoints, without identities and with the people in reverse, of (T, people, J, 3) joints."""
    pixels = camera.project(truth[:, ::-1]).reshape(-1, len(BODY), 2)
    points = np.concatenate([pixels, np.full_like(pixels[..., :1], 0.8)], -1)
    frame = np.arange(len(truth)).repeat(truth.shape[1])
    return Keypoints(points, frame, np.arange(len(truth)) / fps, BODY.names, camera.image_size)
