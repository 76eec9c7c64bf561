import io
import shutil
import zipfile
from urllib.parse import quote

import pytest
from support import DATA, needs_shared
from ui.page_support import held_files, photo_at, spatial_model, wait_until, written_by_command

from photic.models.catalogue import SHIPPED


def members(answer):
    with zipfile.ZipFile(io.BytesIO(answer.body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("model", SHIPPED)
def test_a_photo_is_the_commands_byte_for_byte(client, photo, tmp_path, model):
    answer = client.file(client.start(client.upload(photo), model=model, strength=0.7))
    options = "--model", model, "--strength", 0.7
    assert answer.body == written_by_command("enhance", photo, tmp_path / "out.jpg", *options)
    assert answer.headers.get_filename() == "reef_photic.jpg"


@pytest.mark.parametrize("strength", [0, 1])
def test_a_clip_is_the_commands_byte_for_byte(client, short_clip, tmp_path, strength):
    answer = client.file(client.start(client.upload(short_clip), strength=strength))
    output = tmp_path / "out.mp4"
    assert answer.body == written_by_command("enhance", short_clip, output, "--strength", strength)
    assert answer.headers.get_filename() == "dive_photic.mp4"


@needs_shared
@pytest.mark.parametrize("name", ["10bit.heif", "adobergb.jpg", "rgb16.tiff", "stereo.mpo"])
def test_cameras_files_are_the_commands_byte_for_byte(client, tmp_path, name):
    source = DATA / "media/formats" / name
    answer = client.file(client.start(client.upload(source)))
    assert answer.body == written_by_command("enhance", source, tmp_path / name)


def test_cubes_are_the_commands_byte_for_byte(client, photo, short_clip, tmp_path):
    for source in (photo, short_clip):
        answer = client.file(client.start(client.upload(source), strength=0.5, cube=True))
        output = tmp_path / f"{source.stem}_photic.cube"
        assert answer.body == written_by_command("lut", source, output, "--strength", 0.5)
        assert answer.headers.get_filename() == output.name


def test_a_model_without_a_grade_says_why_it_has_no_cube(client, photo):
    status = client.finished(client.start(client.upload(photo), model=spatial_model(), cube=True))
    assert status["state"] == "failed"
    assert "has no LUT" in status["errors"][0]
    assert "photic-ui-" not in status["errors"][0]


def test_namesakes_all_reach_the_zip(client, tmp_path):
    names = ["GOPR1.JPG", "GOPR1.JPG", "gopr1.jpg"]
    photos = [photo_at(tmp_path / f"{seed}.jpg", seed=seed) for seed in range(3)]
    found = members(client.file(client.start(*map(client.upload, photos, names))))
    assert list(found) == ["GOPR1_photic.JPG", "GOPR1_photic_2.JPG", "gopr1_photic_3.jpg"]
    for photo, content in zip(photos, found.values(), strict=True):
        assert content == written_by_command("enhance", photo, photo.with_suffix(".out.jpg"))


def test_names_never_become_paths(client, photo, tmp_path):
    names = [
        "../../up.jpg",
        "..\\up.jpg",
        "C:up.jpg",
        "line\r\nbreak.jpg",
        "..",
        "é" * 250 + ".jpg",
    ]
    found = members(client.file(client.start(*(client.upload(photo, name) for name in names))))
    assert len(found) == len(names)
    assert not set("".join(found)) & set("/\\:\r\n")
    assert not list(tmp_path.rglob("*up*"))


def test_a_name_in_any_script_reaches_the_download(client, photo):
    answer = client.file(client.start(client.upload(photo, '珊瑚 "50%"; #1.jpg')))
    assert answer.headers["Content-Disposition"].endswith(quote('珊瑚 "50%"; #1_photic.jpg'))


def test_a_file_that_fails_is_named_and_the_rest_are_zipped(client, photo, temporary):
    uploads = [client.upload(photo, name) for name in ("a.jpg", "b.jpg", "c.jpg")]
    next(temporary.rglob(f"{uploads[1]['id']}/source.jpg")).write_bytes(photo.read_bytes()[:900])
    download = client.start(*uploads)
    assert list(members(client.file(download))) == ["a_photic.jpg", "c_photic.jpg"]
    (error,) = client.progress(download)["errors"]
    assert error.startswith("b.jpg: the file is truncated")


def test_a_clip_shows_progress_and_leaves_nothing_when_cancelled(client, long_clip, temporary):
    upload = client.upload(long_clip)
    before = held_files(temporary)
    download = client.start(upload)
    wait_until(lambda: client.progress(download)["framesDone"] > 0)
    status = client.progress(download)
    assert status["frameCount"] == 30_000
    assert status["fraction"] == pytest.approx(status["framesDone"] / 30_000, abs=0.01)
    assert client.ask(f"/downloads/{download['id']}/file").status == 404
    assert client.ask(f"/downloads/{download['id']}", "DELETE").status == 200
    assert held_files(temporary) == before


def test_a_photo_does_not_wait_for_a_clip(client, long_clip, photo):
    clip = client.start(client.upload(long_clip))
    assert client.file(client.start(client.upload(photo))).status == 200
    assert client.progress(clip)["state"] == "working"


def test_removing_a_clip_stops_its_work_and_frees_its_space(client, long_clip, temporary):
    download = client.start(upload := client.upload(long_clip))
    client.ask(f"/uploads/{upload['id']}", "DELETE")
    assert client.finished(download)["state"] == "cancelled"
    assert not held_files(temporary)


def test_a_spatial_model_shows_progress_within_a_photo_and_stops(client, tmp_path):
    upload = client.upload(photo_at(tmp_path / "large.jpg", 2400, 3200))
    download = client.start(upload, model=spatial_model())
    wait_until(lambda: client.progress(download)["fraction"] > 0)
    assert client.progress(download)["fraction"] < 1
    client.ask(f"/uploads/{upload['id']}", "DELETE")
    assert client.finished(download)["state"] == "cancelled"


@pytest.mark.parametrize(
    ("name", "length", "cause"),
    [("a.jpg", 0, "empty"), ("a.jpg", 900, "truncated"), ("a.txt", 1, "neither a photo nor")],
)
def test_a_bad_file_gives_its_cause_and_is_not_kept(client, photo, temporary, name, length, cause):
    photo.write_bytes(photo.read_bytes()[:length])
    assert cause in client.upload(photo, name)["error"]
    assert not held_files(temporary)


def test_a_clip_that_is_cut_short_is_refused_by_its_own_name(client, short_clip, tmp_path):
    (cut := tmp_path / "cut.mp4").write_bytes(short_clip.read_bytes()[:3000])
    answer = client.upload(cut)
    assert answer.status == 400
    assert "photic-ui-" not in answer["error"]


def test_an_upload_that_breaks_off_is_not_kept(client, temporary):
    connection = client.connection()
    connection.request("POST", "/uploads?name=a.mp4", bytes(1000), {"Content-Length": "9999"})
    wait_until(lambda: held_files(temporary))
    connection.close()
    wait_until(lambda: not held_files(temporary))


def test_a_file_too_large_for_the_disk_is_refused_before_it_is_sent(client, temporary):
    offer = {"name": "a.mp4", "size": shutil.disk_usage(temporary).total, "alone": True}
    assert "GB of temporary space" in client.ask("/offers", "POST", offer)["error"]
