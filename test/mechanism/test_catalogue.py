"""A mass of 10 kg is pushed along a level slide at 2 m/s^2 for 1 s: 20 N, up to 2 m/s."""

import csv
import math

import numpy as np
import pytest
from pytest import approx

import articulated_sim as asim
from articulated_sim.mechanism import Catalogue, Cycle, Motor, Payload, read_catalogue, size

LEAD = 0.02  # so the screw takes 0.06366 N m, at up to 6000 rpm
TORQUE = 20 * LEAD / math.tau
SHEET = "name,peak torque [N m],rated torque [N m],max speed [rpm]\n"
SHEET += "large,1,0.5,9000\nsmall,0.1,0.05,9000\nmedium,0.2,0.07,8000\n"


@pytest.fixture(scope="module")
def slide():
    links = [asim.Link("rail"), asim.Link("=car", inertia=asim.Inertia(10, moments=(1, 1, 1)))]
    joint = asim.Joint("=x", "prismatic", "rail", "=car", axis=(1, 0, 0))
    return asim.Mechanism(asim.Model("slide", links, [joint]))


def pushed(slide, **options):
    times = np.linspace(0, 1, 21)
    return size(slide, Cycle(times, {"=x": times**2}, name="a push"), **options)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "motors.csv").write_text(text, encoding)
        return read_catalogue(tmp_path / "motors.csv")

    return read


def test_the_smallest_that_fits_comes_with_each_margin(slide, read):
    catalogue, drive = read(SHEET), pushed(slide).drives["=x"]
    verdict = catalogue.smallest(drive, lead=LEAD)
    assert verdict.motor.name == "medium"
    assert verdict.margins == approx(
        {"effort": 1 - TORQUE / 0.2, "speed": 0.25, "rms": 1 - TORQUE / 0.07}
    )
    assert catalogue.smallest(drive, lead=LEAD, margin=0.1).motor.name == "large"
    assert catalogue.smallest(drive, lead=LEAD, margin=0.4) is None
    geared = catalogue.smallest(drive, lead=LEAD, gear_ratios=[1, 1.4, 3])
    assert (geared.motor.name, geared.margin) == ("small", approx(1 - 8400 / 9000))


def test_a_motor_that_turns_never_pushes_without_a_screw(slide, read):
    drive = pushed(slide).drives["=x"]
    with pytest.raises(asim.InputError, match="Give the lead"):
        read(SHEET).smallest(drive)
    linear = read("Type;Peak force [kN]\nrod;0,025\n")
    assert linear.smallest(drive).margin == approx(0.2)
    with pytest.raises(asim.ModelError, match="no motors"):
        Catalogue([])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,max_effort [N m],max_speed [rad/s],inertia [kg m2]\nA,0.5,314.159265,1e-5", "ascii"),
        (
            "Our motors\r\n\r\nModel;Price;Peak torque (mNm);No-load speed (min⁻¹);Rotor inertia "
            "(g·cm²);Rated torque (mNm)\r\nA;on request;500,0;3000;100;\r\n",
            "utf-16",
        ),
        (
            'Motor\tMax. Torque [Ncm]\tmax speed [RPM]\tinertia [kgcm^2]\n"A"\t50\t3 000\t0.1',
            "utf-8-sig",
        ),
    ],
)
def test_a_catalogue_as_spreadsheets_save_it(read, text, encoding):
    (motor,) = read(text, encoding).motors
    figures = motor.max_effort, motor.max_speed, motor.inertia, motor.rated_effort
    assert (motor.name, figures) == ("A", approx((0.5, 100 * math.pi, 1e-5, math.inf)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,peak torque [N m],max speed\nA,1,3000", r"max speed has no unit. .*\[rpm\]"),
        ("name,peak torque [N m],ratd torque [N m]\nA,1,1", "'ratd torque .* is not known"),
        ("name,peak torque [N m]\nA,1\nB,-1", "Line 3: .*max_effort"),
        ("name,peak torque [N m]\nA,strong", "Line 2 has 'strong'"),
        ("name,peak torque [N m]\n", "no rows"),
        ("name,price\nA,1", "Title one 'peak torque"),
        ("name,peak torque [N m],corner speed [rpm]\nA,1,3000", "Line 2: A curve"),
    ],
)
def test_a_catalogue_that_could_be_misread_is_refused(read, text, message):
    with pytest.raises(asim.ModelError, match=f"motors.csv: .*{message}"):
        read(text)


def test_the_curve_of_a_data_sheet_falls_from_its_corner():
    motor = read_catalogue("servos").motors[0]  # 0.48 N m to 4000 rpm, and 0.3 N m at 6000
    assert motor.usage(np.array([2000, 5000]) * math.tau / 60, [0.48, 0.39]) == approx(1)


def test_the_table_has_numbers_in_cells_of_their_own_and_says_what_it_rests_on(slide, tmp_path):
    sizing = pushed(slide, motors=Motor(25, name="=rod"), loads=Payload("rail", 5))
    sizing.save_table(tmp_path / "table.csv")
    rows = list(csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    assert ["'=x", "peak effort", "20", "N", "25", "N", "20", "%"] in rows
    assert ["The cycle is a push."] in rows
    assert not any(cell.startswith("=") for row in rows for cell in row)
    assert [finding.code for finding in sizing.findings] == ["load_on_fixed_link"]
