from pcstudio.inference.replies import Readiness


def test_the_chosen_device_answers_and_is_remembered(open_studio, client, drop, wait, example):
    client.device = "cuda:7"
    studio = open_studio()
    button, loader = studio.status.device, studio.status.loader
    wait(lambda: loader.failed)
    [chair] = drop(studio, example("chair"))
    assert not studio.workspace.is_answered(chair)

    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text() == "CPU").trigger()
    wait(lambda: studio.workspace.is_answered(chair) and loader.state)
    assert (studio.workspace.result(chair).label, button.text()) == ("chair", "Device: CPU")
    studio.window.close()

    client.device = None
    studio, told = open_studio(), []
    assert client.device == "cpu"
    client.device = None
    studio.session.told.connect(told.append)
    for _ in range(2):
        studio.status.loader._set(Readiness("CPU", True, ("cuda",), "there is no kernel image"))
    assert len(told) == 1 and "no kernel image" in told[0] and "no kernel image" in studio.status.device.toolTip()
