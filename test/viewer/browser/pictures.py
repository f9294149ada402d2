import numpy as np


def red_center(tab):
    """The middle of what is painted red in the 3D view, in pixels from its top left corner."""
    red, green, _, alpha = np.moveaxis(tab.picture().astype(int), 2, 0)
    rows, columns = np.nonzero((alpha == 255) & (red > 2.5 * green) & (red > 60))
    assert len(rows) > 100, "nothing red is drawn"
    return np.array([columns.mean(), rows.mean()])


def red_marks(tab):
    """How many pixels of the marks over the 3D view are solid red, as a lidar's hits are."""
    return tab.page.locator(".asim-overlay").last.evaluate("""c => {
      const { data } = c.getContext("2d").getImageData(0, 0, c.width, c.height);
      const isRed = (red, i) => i % 4 == 0 && red > 2.5 * data[i + 1] && data[i + 3] > 200;
      return data.filter(isRed).length;
    }""")
