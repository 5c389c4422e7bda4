"""How late and how right live poses are.

    python benchmarks/live.py ../shared [--only latency|accuracy]

Latency is that of the whole command on a clip of two people: from the moment a frame is due from the file, or is sent
by a camera on loopback, to the moment its line has been read from the pipe. Run it on a quiet machine. Accuracy is that
of score.py, on keypoints pushed frame by frame.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from clips import looped_clip

import monomocap
from monomocap.live.joining import joined
from monomocap.live.stream import Stream
from monomocap.read.footage import open_footage

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import cameras

SECONDS = 12
FIGURES = {
    "found": "People found, %",
    "pose_mm": "Pose error, mm",
    "root_mm": "Root error, mm",
    "switches": "Changes of identity",
    "velocity_mm": "Velocity error, mm a frame",
    "skate_cm_s": "Skating, cm/s",
    "bone_wobble_pct": "Bone wobble, %",
    "tilt_deg": "Floor's tilt, degrees",
    "joint_cover": "Joint cover, %",
    "distance_cover": "Distance cover, %",
}


def read_lines(source):
    """Run the command, and return each line's record and the Unix time at which it was read."""
    words = [sys.executable, "-m", "monomocap", "live", str(source)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        lines = [(line, time.time()) for line in child.stdout]
        if child.wait():
            sys.exit(child.stderr.read().decode())
    return [json.loads(line) for line, _ in lines], np.array([read for _, read in lines])


def report(name, records, late_s):
    people = np.mean([len(record["people"]) for record in records])
    median, high, worst = np.percentile(late_s, [50, 95, 100]) * 1000
    shown = len(records) / (SECONDS * cameras.FPS)
    print(f"| {name} | {median:.0f} ms | {high:.0f} ms | {worst:.0f} ms | {shown:.0%} | {people:.2f} |", flush=True)


def latency(shared, folder):
    clip = looped_clip(shared / "samples/videos", "two", cameras.FPS, SECONDS, folder)
    print("| Source | Median | 95th percentile | Worst | Frames kept | People a frame |\n" + "| --- " * 6 + "|")
    records, read = read_lines(clip)
    times = np.array([record["time"] for record in records])
    # The earliest start that any line implies, so that a file that falls behind its own clock counts as late.
    start = min(record["arrived"] - record["time"] for record in records)
    report("File", records, read - start - times)

    for scheme, server, container in (("rtsp", cameras.rtsp, "rtp"), ("http", cameras.http, "mpegts")):
        frames, sent = cameras.encoded((picture.rgb() for _, picture in open_footage(clip)), container), []

        def wait(frame, sent=sent):
            time.sleep(max(sent[0] + frame / cameras.FPS - time.time(), 0) if sent else 0)
            sent.append(time.time())

        with cameras.serving(server(frames, wait)) as place:
            records, read = read_lines(f"{scheme}://{place}")
        # Were the first frames lost, each line would be matched to too early a frame, and count as later than it is.
        frame = [round(record["time"] * cameras.FPS) for record in records]
        report(f"{scheme.upper()} on loopback", records, read - np.array(sent)[frame])


def offline(case, camera):
    frame, slot = np.nonzero(np.isfinite(case["keypoints"]).any((2, 3)))
    times = np.arange(len(case["keypoints"])) / case["fps"]
    keypoints = monomocap.Keypoints(
        case["keypoints"][frame, slot], frame, times, case["joint_names"], camera.image_size
    )
    return monomocap.run(keypoints, camera)


def live(case, camera):
    stream = Stream(case["joint_names"], camera.image_size, camera)
    frames = [frame for at, points in enumerate(case["keypoints"]) for frame in stream.push(points, at / case["fps"])]
    return joined(frames + stream.flush())


def accuracy(shared, folder):
    sys.dont_write_bytecode = True
    sys.path.append(str(shared))
    import score

    columns = defaultdict(lambda: defaultdict(list))
    for name in ("shelf", "mpi_inf_3dhp"):
        for path in sorted((shared / "reference" / name).glob("*.npz")):
            case = dict(np.load(path))
            camera = monomocap.Camera(case["intrinsics"], case["image_size"], case["distortion"])
            for way in (offline, live):
                way(case, camera).save(folder / "capture.npz")
                with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                    for figure, samples in score.measure(case, score.read_capture(folder / "capture.npz")).items():
                        columns[f"{name}, {way.__name__}"][figure].append(np.ravel(samples))
    print(f"\n| | {' | '.join(columns)} |\n" + "| --- " * (len(columns) + 1) + "|")
    for figure, label in FIGURES.items():
        pool = np.sum if figure == "switches" else np.nanmean
        cells = [
            f"{pool(np.concatenate(own[figure])):.{int(pool is np.nanmean)}f}" if own[figure] else ""
            for own in columns.values()
        ]
        print(f"| {label} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", choices=["latency", "accuracy"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in (latency, accuracy):
            if args.only in (None, part.__name__):
                part(args.shared, Path(folder))


if __name__ == "__main__":
    main()
