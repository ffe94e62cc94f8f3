"""SVG, PNG, notebook display and matplotlib."""

import base64
import io
import pickle
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from support.curves import allowed, box, contours, from_lines, washer

SVG = "{http://www.w3.org/2000/svg}"
NORTH_UP = [[30, 0, 5e5], [0, -30, 4e6]]


def bright_box(dtype=np.uint8, value=200):
    image = np.zeros((40, 100), dtype)
    image[10:25, 60:80] = value
    return image


def decoded(file):
    return np.asarray(Image.open(io.BytesIO(bytes(file))).convert("RGBA")).astype(float)


def render_svg(curves, _folder=None, **options):
    return decoded(resvg_py.svg_to_bytes(svg_string=curves.to_svg(**options), zoom=8))


def render_png(curves, folder):
    curves.to_png(folder / "a.png", scale=8, width=5)
    return decoded((folder / "a.png").read_bytes())


def render_notebook(curves, _folder):
    return decoded(base64.b64decode(re.search('base64,([^"]*)', curves._repr_html_())[1]))


def render_plot(curves, _folder):
    canvas = FigureCanvasAgg(Figure((8, 3.2), dpi=100))
    curves.plot(canvas.figure.add_axes((0, 0, 1, 1)), linewidth=3).set_axis_off()
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).astype(float)


def centre(weights):
    """In pixels of a 40×100 image."""
    rows, columns = np.indices(weights.shape)
    zoom = weights.shape[1] / 100
    return [(np.average(axis, weights=weights) + 0.5) / zoom - 0.5 for axis in (columns, rows)]


@pytest.mark.parametrize("render", [render_svg, render_png, render_notebook, render_plot])
@pytest.mark.parametrize("affine", [None, 0.25, NORTH_UP])
def test_the_curves_line_up_with_the_image(render, affine, tmp_path):
    curves = contours(bright_box(), [100])
    picture = render(curves if affine is None else curves.transform(affine), tmp_path)
    red, green = picture[..., 0], picture[..., 1]
    assert centre(red - green) == pytest.approx([69.5, 17], abs=0.1)
    assert centre(green > 150) == pytest.approx([69.5, 17], abs=0.1)


def test_a_filled_svg_keeps_its_holes():
    text = washer().to_svg(width=0.01).replace('fill="none"', 'fill="black"')
    filled = decoded(resvg_py.svg_to_bytes(svg_string=text))[:, :62, 3] > 127
    np.testing.assert_array_equal(filled[:28], washer().to_labels()[:28, :62] > 0)


def test_svg_paths_hold_the_points_to_two_decimals():
    curves = from_lines([[(-3.204, -0.501), (1.5, 2.0), (10.549, 0.556)], [(1, 1)]])
    root = ElementTree.fromstring(curves.to_svg())
    paths = [path.get("d") for path in root.iter(SVG + "path")]
    assert paths == ["M-2.7,0L2,2.5 11.05,1.06", "M1.5,1.5Z"]
    assert root.get("viewBox") == "-4 -1 16 5"


@pytest.mark.parametrize(
    "image",
    [bright_box(bool, True), bright_box(np.uint16, 900), bright_box(float, 1e-3) - 5],
)
def test_any_depth_of_image_is_visible_under_the_curves(image):
    picture = render_svg(contours(image)[:0])
    assert (picture[140, 560, 0], picture[10, 10, 0]) == (255, 0)


def test_a_hot_pixel_or_no_data_does_not_darken_the_picture():
    image = bright_box(float, 4000)
    image[0, 0], image[30:, :10] = 65535, np.nan
    picture = render_svg(contours(bright_box(), [100]), image=image)
    assert picture[140, 560, 0] > 150
    assert picture[300, 20, 0] == 128


@pytest.mark.parametrize("suffix", [".png", ".JPG"])
def test_a_files_name_stays_text_and_its_picture_is_found_again(suffix, tmp_path):
    path = tmp_path / allowed(f'<b>é & "x"{suffix}')
    Image.fromarray(bright_box()).save(path)
    curves = pickle.loads(pickle.dumps(contours(bright_box(), [100], source=path)))
    root = ElementTree.fromstring(curves.to_svg(color='"><b'))
    assert root.find(SVG + "title").text == path.name
    assert root.find(SVG + "g").get("stroke") == '"><b'
    assert "<b>" not in curves._repr_html_()
    assert render_svg(curves)[140, 560, 1] == pytest.approx(200, abs=3)
    assert render_svg(curves, image=False)[140, 560, 3] == 0
    path.unlink()
    assert "<image" not in curves.to_svg()


def test_an_image_of_another_shape_is_refused():
    with pytest.raises(ValueError, match=r"\(40, 80\) image"):
        washer().to_svg(image=bright_box())


def test_a_long_slanting_line_is_drawn_whole_and_thin(tmp_path):
    from_lines([[(-1e6, -1e6), (1e6, 1e6)]], shape=(50, 50)).to_png(
        tmp_path / "a.png", color="#000"
    )
    ink = 255 - decoded((tmp_path / "a.png").read_bytes())[..., 0]
    assert (ink.diagonal() == 255).all()
    assert not np.triu(ink, 2).any()


def test_the_notebook_picture_of_a_large_image_is_small(tmp_path):
    curves = from_lines([box(10, 10, 30_000, 20_000)], shape=(30_000, 40_000))
    assert render_notebook(curves, tmp_path).shape[:2] == (480, 640)


def test_plotting_twice_draws_one_image_and_keeps_the_view():
    curves, ax = contours(bright_box(), [50, 100]), Figure().subplots()
    curves.plot(ax).set_xlim(50, 90)
    curves.plot(ax, color_by="area", lw=2)
    assert (len(ax.images), ax.get_xlim(), ax.get_ylim()) == (1, (50, 90), (39.5, -0.5))
    np.testing.assert_array_equal(ax.collections[1].get_array(), curves.area)


def test_curves_without_an_image_are_plotted_in_view():
    ax = from_lines([box(100, 200, 110, 220)]).plot(Figure().subplots())
    assert ax.get_xlim() == pytest.approx((100, 110), abs=1)
    assert ax.get_ylim() == pytest.approx((220, 200), abs=2)


def test_a_missing_library_names_its_extra(monkeypatch):
    for module in ("shapely", "matplotlib.cbook"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"matplotlib.*sureline\[plot\]"):
        washer().plot()
    with pytest.raises(ImportError, match=r"shapely.*sureline\[geometry\]"):
        washer().to_shapely()
