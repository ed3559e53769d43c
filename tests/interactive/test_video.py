"""Video as FFmpeg writes it, whole and damaged, and the animations that cnum writes."""

import os
import resource
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

CLIP = "-f lavfi -i testsrc2=s=96x64:r=25:d=2 -pix_fmt yuv420p"
VIDEOS = ["mp4", "webm", "avi"]


def ffmpeg(words, data=None):
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *words.split()], input=data or b"", capture_output=True,
                          check=True).stdout


def probe(name, fields):
    words = f"ffprobe -v quiet -count_frames -select_streams v:0 -show_entries stream={fields} -of default=nw=1:nk=1"
    return subprocess.run([*words.split(), name], text=True, capture_output=True).stdout.split()


def encode(samples, pixel_format, words):
    height, width = samples.shape[:2]
    ffmpeg(f"-f rawvideo -pix_fmt {pixel_format} -s {width}x{height} -i - {words}", samples.tobytes())


def frames(command, name, white=255, color="auto"):
    numbers = command.prints(f'frames "{name}" as f index=i black=0 white={white} color={color}\n'
                             'OUTPUT "{i}.npy" f\nPRINT i\nend')
    return [np.load(f"{number}.npy") for number in numbers]


def count(command, name):
    return int(command.prints(f'frames "{name}" as f index=i\nend\nPRINT (i + 1)')[0])


def refusal(command, name):
    error = command.error(f'frames "{name}" as f\nend')
    assert f"cannot read {name}" in error  # So nothing of FFmpeg's comes first.
    return error


def random_samples(*shape, bits=8):
    return np.random.default_rng(1).integers(0, 1 << bits, shape, "u1" if bits == 8 else "u2")


def with_display_matrix(name, a, b, c, d):
    data = bytearray(Path(name).read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, *(round(65536 * entry) for entry in (a, b, 0, c, d)))
    Path(name).write_bytes(data)


@pytest.mark.parametrize("matrix, shown", [
    ((0, 1, -1, 0), lambda a: np.rot90(a, -1)), ((-1, 0, 0, -1), lambda a: np.rot90(a, 2)), ((0, -1, 1, 0), np.rot90),
    ((-1, 0, 0, 1), np.fliplr), ((1, 0, 0, -1), np.flipud), ((0, 1, 1, 0), lambda a: a.swapaxes(0, 1)),
    ((0, -1, -1, 0), lambda a: np.rot90(a, 2).swapaxes(0, 1))])
def test_a_video_is_turned_and_mirrored_for_display(command, matrix, shown):
    stored = random_samples(5, 7, 3)
    encode(stored, "rgb24", "-c:v png a.mov")
    with_display_matrix("a.mov", *matrix)
    assert np.array_equal(frames(command, "a.mov")[0].round(), shown(stored))


def test_a_slanted_video_is_refused(command):
    encode(random_samples(5, 7, 3), "rgb24", "-c:v png a.mov")
    with_display_matrix("a.mov", 0.8, 0.6, -0.6, 0.8)
    assert "90 degrees" in refusal(command, "a.mov")


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("tags, red, blue", [
    ("", 0.299, 0.114), ("-colorspace bt709", 0.2126, 0.0722), ("-colorspace bt709 -color_range pc", 0.2126, 0.0722),
    ("-colorspace bt2020nc", 0.2627, 0.0593)])
def test_colours_follow_matrix_range_and_depth(command, bits, tags, red, blue):
    colours = np.random.default_rng(1).uniform(0.02, 0.98, (9, 11, 3))
    colours[0, :2] = [[0], [1]]
    full, step = (1 << bits) - 1, 1 << (bits - 8)
    luma = [red, 1 - red - blue, blue]
    to_yuv = np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])
    scale = full if "pc" in tags else np.array([219, 224, 224]) * step
    offset = np.array([0 if "pc" in tags else 16, 128, 128]) * step
    stored = (colours @ to_yuv.T * scale + offset).round()
    planes = stored.transpose(2, 0, 1).astype("u1" if bits == 8 else "<u2")
    ffmpeg(f"-f rawvideo -pix_fmt yuv444p{'10le' * (bits > 8)} -s 11x9 -i - -c:v ffv1 {tags} a.mkv", planes.tobytes())
    expected = (stored - offset) / scale @ np.linalg.inv(to_yuv).T
    assert np.abs(frames(command, "a.mkv", 1)[0] - expected).max() < 0.6 / full


def test_chroma_is_interpolated_from_where_it_lies(command):
    luma, ramp = np.full((16, 32), 128), np.tile(68 + 8 * np.arange(16), (8, 1))
    planes = np.concatenate([luma.ravel(), ramp.ravel(), np.full(ramp.size, 128)]).astype("u1")
    ffmpeg("-f rawvideo -pix_fmt yuv420p -s 32x16 -i - -qp 0 a.mp4", planes.tobytes())
    blue = (128 - 16) * 255 / 219 + 1.772 * 255 / 224 * (68 + 4 * np.arange(32) - 128)
    assert np.abs(frames(command, "a.mp4")[0][8, :, 2] - blue)[4:-4].max() < 1


@pytest.mark.parametrize("pixel_format, shape, bits, words", [
    ("gray", (5, 7), 8, "-c:v ffv1 a.mkv"), ("gray12le", (5, 7), 12, "-c:v ffv1 a.mkv"),
    ("gray16le", (5, 7), 16, "-c:v png a.mov"), ("rgb48le", (5, 7, 3), 16, "-c:v ffv1 a.mkv"),
    ("rgb24", (5, 7, 3), 8, "-c:v libx264rgb -qp 0 a.mp4"), ("gray", (5, 8), 8, "-c:v rawvideo a.avi")])
def test_lossless_samples_are_exact(command, pixel_format, shape, bits, words):
    samples = random_samples(*shape, bits=bits)
    encode(samples, pixel_format, words)
    assert np.array_equal(frames(command, words.split()[-1], (1 << bits) - 1)[0].round(), samples)


@pytest.mark.parametrize("words", ["-c:v qtrle a.mov", "-c:v prores_ks -pix_fmt yuva444p10le a.mov",
                                   "-c:v libvpx-vp9 -pix_fmt yuva420p a.webm"])
def test_transparent_pixels_lie_on_white(command, words):
    encode(np.full((16, 16, 4), [200, 0, 100, 51], "u1"), "rgba", words)
    assert frames(command, words.split()[-1])[0][8, 8] == pytest.approx([244, 204, 224], abs=2)


OPEN_GOP = "-x264-params open-gop=1:keyint=12:bframes=3:b-adapt=0:scenecut=0"


@pytest.mark.parametrize("source, making", [
    ("-g 10 in.mp4", "-i in.mp4 -c copy -movflags frag_keyframe a.mp4"),
    ("in.mp4", "-ss 0.7 -i in.mp4 -t 0.5 -c copy a.mp4"),
    ("in.mp4", "-i in.mp4 -f lavfi -i sine=d=5 -c:v copy a.mkv"),
    ("in.mp4", "-i in.mp4 -i in.mp4 -map 0 -map 1 -c:0 copy -c:1 png -filter:1 trim=end_frame=1,scale=200:200 "
               "-disposition:1 attached_pic a.mp4"),
    ("in.mp4", "-i in.mp4 -c copy a.avi"),
    ("in.mp4", "-i in.mp4 -c copy a.m2ts"),
    ("in.mp4", "-i in.mp4 -c:v libvpx -live 1 a.webm"),
    (f"{OPEN_GOP} in.mp4", "-ss 0.7 -i in.mp4 -c copy a.mkv"),
    (f"{OPEN_GOP} in.ts", "-i in.ts -ss 0.3 -c copy -copyinkf a.ts"),
    ("-bf 2 in.ts", "-i in.ts -ss 0.3 -c copy -copyinkf a.ts"),
    ("-c:v libx265 -x265-params keyint=12:log-level=none in.mp4", "-ss 0.7 -i in.mp4 -c copy a.mkv"),
], ids=["fragments", "edit list", "longer sound", "cover art", "empty slots", "m2ts", "no length", "open GOP",
        "no first key", "MPEG-2", "HEVC"])
def test_a_sound_video_gives_every_frame(command, source, making):
    ffmpeg(f"{CLIP} {'-c:v libx264' * ('x264' in source)} {source}")
    ffmpeg(making)
    name = making.split()[-1]
    assert count(command, name) == int(probe(name, "nb_read_frames")[0])


def test_joined_recordings_keep_their_sizes_and_time_goes_on(command):
    parts = [ffmpeg(f"-f lavfi -i testsrc2=s={size}:d=0.2 -c:v libx264 -f mpegts -") for size in ("64x48", "32x80")]
    Path("a.ts").write_bytes(b"".join(parts))
    lines = command.prints("frames a.ts as f time=t\nPRINT height(f) width(f) (round(25 * t))\nend")
    assert lines == [f"{'48 64' if i < 5 else '80 32'} {i}" for i in range(10)]


def test_times_of_a_varying_rate(command):
    ffmpeg(f"{CLIP} -vf select=lt(n\\,3)+eq(n\\,40) -vsync vfr -output_ts_offset 7 a.mkv")
    assert command.prints("frames a.mkv as f time=t\nPRINT (round(1000 * t))\nend") == ["0", "40", "80", "1600"]


@pytest.mark.parametrize("words", ["a.mp4", "-movflags faststart a.mp4", "-g 10 -movflags frag_keyframe a.mp4",
                                   "-movflags faststart a.mov", "a.mkv", "-c:v libvpx a.webm", "a.avi", "a.ts"])
def test_a_cut_off_video_is_an_error(command, words):
    ffmpeg(f"{CLIP} {words}")
    name = words.split()[-1]
    packets = subprocess.run(f"ffprobe -v quiet -show_entries packet=pos -of default=nw=1:nk=1 {name}".split(),
                             capture_output=True).stdout.split()
    # A transport stream that ends between frames is whole.
    for size in (os.path.getsize(name) * 97 // 100, int(packets[25]) + (name == "a.ts")):
        os.truncate(name, size)
        assert "cut off" in refusal(command, name)


@pytest.mark.parametrize("name", ["a.flv", "a.wmv", "a.ogv", "a.y4m"])
def test_other_containers_tell_that_they_are_cut_off(command, name):
    ffmpeg(f"-f lavfi -i anoisesrc=d=2:r=44100:seed=1 {CLIP} {name}")
    assert count(command, name) == 50
    for _ in range(5):
        os.truncate(name, os.path.getsize(name) * 9 // 10)
        assert "cut off" in refusal(command, name)


@pytest.mark.parametrize("words", ["a.mp4", "a.ts", "a.avi", "-c:v mjpeg a.avi", "-c:v ffv1 -level 3 a.mkv"])
def test_a_damaged_frame_is_an_error(command, words):
    ffmpeg(f"{CLIP} {words}")
    name = Path(words.split()[-1])
    data = bytearray(name.read_bytes())
    data[len(data) // 2:len(data) // 2 + 400] = random_samples(400).tobytes()
    name.write_bytes(data)
    assert "damaged" in refusal(command, name)


def test_other_files_are_no_videos(command):
    ffmpeg("-f lavfi -i sine=d=0.1 -f lavfi -i color=d=0.04 -map 0 -map 1 -c:v png -disposition:v attached_pic a.m4a")
    for name in ("a.nfo", "a.mp4", "a.h264"):
        Path(name).write_text("The free software of today.\n" * 200)
        assert "it is text" in refusal(command, name)
    assert "no video" in refusal(command, "a.m4a")


def test_only_local_files_are_read(command):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"127.0.0.1:{server.getsockname()[1]}"
        Path("a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{address}/a.ts\n"
                                  "#EXT-X-ENDLIST\n")
        refusal(command, "a.m3u8")
        command.prints(f'NEW a 4 4\nOUTPUT "tcp:{address}.mp4" a')
        assert count(command, f"tcp:{address}.mp4") == 1
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("shape", [(1, 1), (2, 35, 3), (17, 33), (31, 47, 3)])
def test_an_avi_has_its_true_size_and_samples(command, shape):
    samples = random_samples(*shape)
    np.save("a.npy", samples)
    command.prints("INPUT a.npy a\nrepeat 2\nOUTPUT a.avi a black=0 white=255\nend")
    assert np.array_equal(np.round(frames(command, "a.avi")), [samples, samples])


@pytest.mark.parametrize("ending", VIDEOS)
def test_grey_stays_grey_and_colour_is_never_lost(command, ending):
    levels = "black=0 white=255"
    command.prints(f"NEW g 15 17 fill=40\nSTACK (g - 20) (g + 160) g c\nOUTPUT grey.{ending} g {levels}\n"
                   + "".join(f"OUTPUT mixed.{ending} {image} {levels}\n" for image in "ggcg"))
    grey, = frames(command, f"grey.{ending}")
    assert grey.ndim == 2 and np.abs(grey - 40).max() < 2
    expected = [[40] * 3, [40] * 3, [20, 200, 40], [40] * 3]
    assert np.abs(np.array(frames(command, f"mixed.{ending}", color="rgb"))[:, 8, 8] - expected).max() < 5
    shown = np.frombuffer(ffmpeg(f"-i mixed.{ending} -f rawvideo -pix_fmt rgb24 -"), "u1").reshape(4, -1, 3)
    assert np.abs(shown[:, 40] - expected).max() < 6
    ffmpeg(f"-i grey.{ending} -vf format=yuv420p,drawbox=c=red:t=fill red.{ending}")
    assert frames(command, f"red.{ending}")[0][8, 8] == pytest.approx([255, 0, 0], abs=8)


def test_colour_joined_to_a_grey_video_is_not_read_as_grey(command):
    command.prints("RANDOM g 16 16\nSTACK g 0 1 c\nOUTPUT g.mp4 g\nOUTPUT c.mp4 c")
    Path("list").write_text("file g.mp4\nfile c.mp4\n")
    ffmpeg("-f concat -i list -c copy a.mp4")
    assert "joins a grey video and a coloured one" in refusal(command, "a.mp4")


@pytest.mark.parametrize("ending", ["mp4", "webm"])
def test_matrix_and_range_are_tagged(command, ending):
    command.prints(f"RANDOM a 8 8\nSTACK a 0 1 c\nOUTPUT a.{ending} c")
    assert probe(f"a.{ending}", "color_range,color_space") in (["tv", "smpte170m"], ["tv", "bt470bg"])


@pytest.mark.parametrize("ending", VIDEOS)
@pytest.mark.parametrize("rate", ["60/1", "30000/1001", "1/100", "500/1"])
def test_a_rate_is_exact(command, ending, rate):
    command.prints(f"repeat 4\nRANDOM a 2 2\nOUTPUT a.{ending} a fps=({rate})\nend")
    assert probe(f"a.{ending}", "avg_frame_rate,nb_read_frames") == [rate, "4"]
    assert command.prints(f"frames a.{ending} as f time=t fps=r\nend\nPRINT (r == {rate}) (round(t * r))") == ["1 3"]


def test_a_gif_has_at_most_50_frames_a_second(command):
    assert "at most 50 frames a second" in command.error("NEW a 2 2\nOUTPUT a.gif a fps=50.5")
    command.prints("repeat 120 as i\nNEW a 2 2 fill=i\nOUTPUT a.avi a fps=120 black=0 white=255\nend")
    command.prints("frames a.avi as f\nOUTPUT a.gif f\nend")
    shown = [(frame.convert("L").getpixel((0, 0)), frame.info["duration"])
             for frame in ImageSequence.Iterator(Image.open("a.gif"))]
    assert shown == [(-(-i * 120 // 50), 20) for i in range(50)]


@pytest.mark.parametrize("ending", ["gif", *VIDEOS])
def test_a_full_disk_keeps_the_old_file(command, ending):
    name = Path(f"a.{ending}")
    script = f"repeat 20\nRANDOM a 64 64\nOUTPUT {name} a\nend"
    command.prints(script)
    size = name.stat().st_size
    name.write_text("old")
    for room in (100, size // 2, size - 1):
        error = command.error(script, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        assert f"cannot write {name}: file too large" in error
        assert name.read_text() == "old" and os.listdir() == [name.name]


@pytest.mark.parametrize("ending", ["gif", *VIDEOS])
def test_a_pipe_gets_what_a_file_does(command, ending):
    script = f"RANDOM a 9 9\nOUTPUT a.{ending} a\nSTACK a 0 1 c\nOUTPUT a.{ending} c"
    command.environment["TMPDIR"] = "none"
    command.prints(script)
    os.rename(f"a.{ending}", "file")
    os.symlink("/dev/stdout", f"a.{ending}")
    assert subprocess.run([command.program, "-e", script], capture_output=True).stdout == Path("file").read_bytes()


@pytest.mark.parametrize("ending", ["gif", *VIDEOS])
def test_an_interrupt_within_a_large_frame_leaves_a_sound_file(command, ending):
    process = command.start(f"RANDOM a 1500 1500\nOUTPUT a.{ending} a\nOUTPUT ready.txt 1\nwhile 1\n"
                            f"a = -a\nOUTPUT a.{ending} a\nend",
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not Path("ready.txt").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert count(command, f"a.{ending}") == int(probe(f"a.{ending}", "nb_read_frames")[0])


@pytest.mark.parametrize("ending", ["gif", *VIDEOS])
def test_more_animations_than_descriptors(command, ending):
    script = f'repeat 3 as j\nrepeat 300 as i\nNEW a 32 32 fill=(j - 1)\nOUTPUT "{{i}}.{ending}" a\nend\nend'
    done = subprocess.run(["/usr/bin/time", "-f", "%M", command.program, "-e", script], capture_output=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert done.returncode == 0 and int(done.stderr) < 250_000
    assert len(os.listdir()) == 300
    for name in (f"0.{ending}", f"299.{ending}"):
        assert command.prints(f"frames {name} as f\nPRINT (round(10 * mean(f)) + 10)\nend") == ["0", "10", "20"]
