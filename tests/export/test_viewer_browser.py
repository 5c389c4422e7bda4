"""Drives the viewer in headless Chromium, offline. Any console error or request fails the test."""

import io
import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from counting_clips import capture_of, number_of, numbered, write_clip
from figures import make_capture, two_walkers, world_to_camera
from PIL import Image

from monomocap.export.measure import joint_angles
from monomocap.export.palette import person_colour
from monomocap.export.viewer import media, notebook_html, write_viewer

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect

TIMES = np.arange(30) / 25
# Generous, because a machine without a graphics card draws the 3D view in software.
PATIENCE_MS = 120_000
EXPOSE = "async () => { Object.assign(window, await import('main')); }"
WITHOUT_WEBGL = """const plain = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) { return kind === '2d' ? plain.call(this, kind) : null; };"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--enable-unsafe-swiftshader"])


@contextmanager
def opened(browser, path, webgl=False, size=(760, 480), may_fail=""):
    """Yield the page, with its `player` and `panes` as globals. Without WebGL it is many times quicker."""
    page, problems = browser.new_page(viewport={"width": size[0], "height": size[1]}, offline=True), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith(("file:", "blob:", "data:")) or problems.append(sent.url))
    if not webgl:
        page.add_init_script(WITHOUT_WEBGL)
    try:
        page.goto(path.as_uri())
        page.frames[-1].evaluate(EXPOSE)
        yield page
        drawn(page)
    finally:
        page.close()
    assert [problem for problem in problems if not (may_fail and may_fail in problem)] == []


def drawn(page):
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def until(page, condition):
    """Wait for a condition; Playwright's own way needs `eval`, which the page forbids."""
    page.evaluate(f"""() => new Promise((done, fail) => {{
        setTimeout(() => fail(new Error('waited in vain')), {PATIENCE_MS});
        const check = () => (({condition}) ? done() : setTimeout(check, 20));
        check();
    }})""")


def written(capture, folder):
    write_viewer(capture, folder / "viewer.html")
    return folder / "viewer.html"


def on_screen(page, box):
    return np.array(Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB"))


def frame_on_screen(page, frame):
    page.evaluate("(frame) => player.show(frame)", frame)
    drawn(page)
    until(page, f"panes.footage.picture?.frame === {frame} && !document.querySelector('video').seeking")
    return number_of(np.median(on_screen(page, page.locator("#picture").bounding_box())))


def test_a_user_plays_scrubs_and_chooses_a_person(browser, tmp_path):
    capture = capture_of(write_clip(tmp_path / "walk.mp4", TIMES), TIMES)
    with opened(browser, written(capture, tmp_path), webgl=True) as page:
        until(page, "panes.footage.picture")
        page.get_by_label("Play", exact=True).click()
        until(page, "player.frame > 0 && panes.footage.picture.frame > 0")
        page.keyboard.press("Space")
        until(page, "!player.playing && document.querySelector('video').paused")

        timeline = page.get_by_role("slider")
        timeline.click(position={"x": timeline.bounding_box()["width"] * 15.5 / 30, "y": 10})
        expect(page.locator("#frame")).to_have_text("frame 15")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#time")).to_have_text("0:00.64")

        scene = page.locator("#scene").bounding_box()
        x, y = page.evaluate("panes.stage.shown.find(({person}) => person.number === 2).points[1]")
        spot = {"x": scene["x"] + x, "y": scene["y"] + y, "width": 1, "height": 1}
        colour = on_screen(page, spot)[0, 0]
        assert np.corrcoef(colour, person_colour(2))[0, 1] > 0.95

        page.mouse.click(spot["x"], spot["y"])
        expect(page.locator("#person-name")).to_have_text("Person 2")
        expect(page.locator("#height")).to_have_text(f"{capture.heights[2]:.2f} m")
        knee = joint_angles(capture)["left_knee_flexion_deg"][(capture.person == 2) & (capture.frame == 16)][0]
        readout = page.locator(".plot", has_text="Knee flexion").locator("b").first.inner_text()
        assert float(readout.strip("L °")) == pytest.approx(knee, abs=0.7)
        for key, view in (("3", "Top"), ("2", "Camera")):
            page.keyboard.press(key)
            expect(page.get_by_role("button", name=view, exact=True)).to_have_attribute("aria-pressed", "true")
        page.keyboard.press("u")
        until(page, f"panes.stage.figures.bubbles.count === {len(capture.joint_names)}")


@pytest.mark.parametrize(
    ("name", "codec"),
    [("h264.mp4", "libx264"), ("h264.mkv", "libx264"), ("vp9.webm", "libvpx-vp9"), ("previewed.avi", "mpeg4")],
)
def test_the_footage_shows_the_very_frame_of_a_late_part_of_slow_motion(browser, tmp_path, name, codec):
    capture = capture_of(write_clip(tmp_path / name, TIMES, codec), TIMES[11:] / 4, time_scale=4)
    path = written(capture, tmp_path)
    (tmp_path / name).unlink()
    with opened(browser, path) as page:
        assert [frame_on_screen(page, frame) for frame in (0, 1, 18, 7)] == [11, 12, 29, 18]


def test_playing_starts_again_after_the_last_frame(browser, tmp_path):
    capture = capture_of(write_clip(tmp_path / "walk.mp4", TIMES), TIMES[11:])
    with opened(browser, written(capture, tmp_path)) as page:
        assert frame_on_screen(page, 17) == 28
        page.keyboard.press("Space")
        until(page, "player.playing && player.frame > 0 && player.frame < 17 && panes.footage.picture.frame < 17")


def test_a_phones_sideways_footage_is_upright(browser, tmp_path):
    clip = write_clip(tmp_path / "phone.mov", TIMES, size=(90, 160), rotation=-90)
    with opened(browser, written(capture_of(clip, TIMES), tmp_path)) as page:
        assert frame_on_screen(page, 3) == 3
        assert page.locator("video").evaluate("(video) => [video.videoWidth, video.videoHeight]") == [160, 90]


def test_long_footage_moves_with_its_folder_and_is_missed_gracefully(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(media, "INLINE_BYTES", 0)
    write_viewer(capture_of(write_clip(tmp_path / "walk.mp4", TIMES), TIMES), tmp_path / "old" / "take #1.html")
    folder = (tmp_path / "old").rename(tmp_path / "new")
    with opened(browser, folder / "take #1.html") as page:
        assert frame_on_screen(page, 20) == 20
    (folder / "take #1-footage.mp4").unlink()
    with opened(browser, folder / "take #1.html", may_fail="ERR_FILE_NOT_FOUND") as page:
        expect(page.locator("#footage-note")).to_contain_text("take #1-footage.mp4")
        page.keyboard.press("Space")
        until(page, "player.frame > 0")


def test_a_photograph_is_shown_on_a_phone_and_cannot_be_played(browser, tmp_path):
    Image.fromarray(numbered(9)).save(tmp_path / "photo.png")
    with opened(browser, written(capture_of(tmp_path / "photo.png", [0.0]), tmp_path), size=(360, 700)) as page:
        assert frame_on_screen(page, 0) == 9
        expect(page.locator("#play")).to_be_disabled()
        page.get_by_role("button", name="Person 1").click()
        expect(page.locator("#speed")).to_contain_text("\N{EN DASH}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("model", ["opencv", "fisheye"])
def test_skeletons_follow_a_turning_zooming_distorting_camera_across_gaps_and_cuts(browser, tmp_path, model):
    people = two_walkers(TIMES)
    people[0][5:20] = np.nan
    capture = make_capture(people, TIMES)
    capture.intrinsics[:, :2, :2] *= 1 + TIMES[:, None, None] / 3
    turning = np.stack([world_to_camera(1.5 + seconds, 8 + 9 * seconds) for seconds in TIMES])
    capture = replace(capture, world_to_camera=turning, distortion=[-0.3, 0.1, 0.01, -0.02, 0.05], shot=TIMES > 1)
    if model == "fisheye":
        capture = replace(capture, distortion=capture.distortion[:4], metadata={"lens": {"model": model}})
    with opened(browser, written(capture[::-1], tmp_path)) as page:
        for frame in (10, 29):
            page.evaluate("(frame) => player.show(frame)", frame)
            drawn(page)
            shown = dict(page.evaluate("panes.footage.shown.map(({person, points}) => [person.number, points])"))
            fit = page.evaluate("panes.footage.surface.fit(player.capture.imageSize)")
            rows = capture.frame == frame
            assert sorted(shown) == capture.person[rows].tolist()
            pixels = (np.array([shown[person] for person in sorted(shown)]) - fit["box"][:2]) / fit["scale"]
            assert np.abs(pixels - capture.camera(frame).project(capture.points_camera()[rows])).max() < 0.6


def test_hostile_names_and_a_few_joints_are_shown_in_a_notebook(browser, tmp_path):
    capture = make_capture().select(joints=["left_wrist", "left_hip", "left_knee", "left_ankle"])
    hostile = "</script><b>$title<!--"
    metadata = {"source": "<b>$capture.mp4", "version": hostile, "lens": {"source": hostile}}
    capture = replace(capture, joint_names=(hostile, *capture.joint_names[1:]), metadata=metadata)
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{notebook_html(capture)}", "utf-8")
    with opened(browser, tmp_path / "notebook.html", webgl=True, size=(400, 300)) as page:
        frame = page.frames[-1]
        expect(frame.locator("h1")).to_have_text("<b>$capture.mp4")
        assert hostile in frame.locator("#version").text_content()
        assert frame.evaluate("player.capture.joints[0]") == hostile
        assert frame.locator(".plot span").all_text_contents() == ["Speed", "Knee flexion"]
        until(frame, "panes.stage.figures.balls.count === 2")


@pytest.mark.parametrize("times", [TIMES, []], ids=["nobody", "no frames"])
def test_an_empty_capture_says_so(browser, tmp_path, times):
    with opened(browser, written(make_capture([], times), tmp_path), webgl=True, size=(320, 400)) as page:
        expect(page.locator("#notice")).to_contain_text("Nobody")
        for key in ("p", "End"):
            page.keyboard.press(key)
