import numpy as np
import pytest
from figures import walker
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, InputError
from monomocap.core.body import STANDING, complete, stature
from monomocap.core.feet import by_foot, resting_points
from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS

TIMES = np.arange(66) / 30


def test_bones_and_joints_round_trip():
    points = walker(TIMES)
    np.testing.assert_allclose(BODY.assemble(BODY.bones(points)) + points[:, :1], points, atol=1e-12)


def test_an_unknown_joint_is_named_in_the_error():
    with pytest.raises(InputError, match="tail"):
        BODY.index("tail")


def test_stature_is_read_from_a_body_in_any_pose():
    np.testing.assert_allclose(stature(walker(TIMES, height=1.5)), 1.5, rtol=0.02)


def test_the_limbs_of_the_average_adult_complete_to_the_whole_of_them():
    body = 1.8 * STANDING @ Rotation.from_euler("zx", (1.0, 0.3)).as_matrix().T
    np.testing.assert_allclose(
        complete(LANDMARKS.gather(body[LANDMARKS.indices(LIMB_JOINTS)], LIMB_JOINTS)), body, atol=0.02
    )


def test_a_walker_rests_on_each_foot_in_turn():
    contact = by_foot(resting_points(walker(TIMES), TIMES))
    assert (contact.mean(0) > 0.25).all() and (contact.mean(0) < 0.7).all()
    assert by_foot(resting_points(walker(TIMES, stride=0), TIMES)).all()
