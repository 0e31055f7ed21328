"""Players in the child of a fork, whatever the parent's other threads were doing."""

import re
from pathlib import Path

import pytest
from processes import run

import structsurfel as ss

pytestmark = pytest.mark.linux

FLAG = """
        import signal
        import numpy as np

        corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
        mesh = ss.Mesh(corners, [(0, 1, 2, 3)], uvs=corners[:, :2])
        model = ss.bake(mesh, *ss.paint.cloth_grid(3, 2), count=20_000)
        cloth = ss.MassSpring(model, [0], wind=(5, 0, 2))
        player = ss.Player(model)

        def posed(player, seconds=0.5):
            return player.pose(cloth.transforms(seconds)).surfels().positions.tobytes()

        def both_players_work():
            signal.alarm(20)  # Ends a child that hangs.
            print(posed(ss.Player(model)) == posed(player) == expected, flush=True)

        expected = posed(player)
"""


def test_players_work_after_forks_amid_poses():
    script = """
        def keep_posing(seconds):
            while True:
                posed(player, seconds)

        for seconds in (0.3, 0.9):
            threading.Thread(target=keep_posing, args=[seconds], daemon=True).start()
        for _ in range(10):
            posed(player)
            in_child(lambda: (both_players_work(), os._exit(0)))
        os._exit(0)
    """
    assert run(FLAG + script) == ["True"] * 10


def test_nothing_hangs_when_another_thread_held_every_lock(gpu):
    script = """
        from structsurfel._base import locks

        def hold(locks):
            for lock in locks:
                lock.acquire()

        def work():
            both_players_work()
            frame = player.pose(cloth.transforms(1))
            for subject, detail in ((frame, None), (model, None), (frame, ss.Detail())):
                assert ss.render(subject, size=8, detail=detail).any()
                try:
                    ss.render(subject, size=8, detail=detail, device="gpu")
                except ss.DeviceError as error:
                    print("spawn" in str(error))

        attempt("gpu")
        holder = threading.Thread(target=hold, args=[list(locks._all)])
        holder.start()
        holder.join()
        assert player._poser.engine._lock.locked()
        in_child(work)
    """
    assert run(FLAG + script) == ["True"] * 4


def test_the_package_has_no_other_locks():
    unsafe = re.compile(r"\b(R?Lock|Condition|Semaphore)\(|functools.*cached_property")
    sources = Path(ss.__file__).parent.rglob("*.py")
    assert [file.name for file in sources if unsafe.search(file.read_text())] == ["locks.py"]
