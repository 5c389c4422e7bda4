import numpy as np
import pytest
from figures import CAMERA, film, make_capture, walker

from monomocap.core import BODY, CameraPath
from monomocap.lift import lift
from monomocap.lift.children import doubt_of_company


@pytest.mark.parametrize(
    ("stature_m", "distance_m", "adult_at_m", "doubt"),
    [(1.2, 4, 8, 0), (1.2, 12, 12.5, 0), (1.2, 12, 16, 1), (1.58, 4, 4.5, 1), (1.7, 12, 16, 0)],
)
def test_company_is_believed_where_the_comparison_is_plain_and_direct(stature_m, distance_m, adult_at_m, doubt):
    stature, shape = np.array([stature_m, 1.75]), np.zeros((2, len(BODY), 3))
    shape[..., 2] = (np.array([distance_m, adult_at_m]) / stature)[:, None]
    assert doubt_of_company(shape, stature, np.zeros(2, int), np.arange(2)).tolist() == [doubt, 0]


@pytest.mark.parametrize(("focal_spread", "stature_m"), [(0, 1.3), (0.2, 1.7)])
def test_through_a_guessed_lens_a_distant_person_is_judged_alone(focal_spread, stature_m):
    class Comparing:
        window, needs_every_joint = 96, False

        def __call__(self, rays, times, focal):
            stature = np.full(rays.shape[:3], 1.3 if rays.shape[1] > 1 else 1.7)
            return {"stature": stature, "shape": np.full((*stature.shape, len(BODY), 3), 6.0)}

    times = np.arange(10) / 30
    keypoints = film(make_capture([walker(times, (x, 12)) for x in (-2, 2)], times), identities=True)
    path = CameraPath.still(CAMERA, len(times), spread=focal_spread)
    np.testing.assert_allclose(lift(keypoints, path, Comparing()).stature, stature_m, rtol=1e-5)
