"""The wheel of `cargo fatbin new --python`, with NumPy's arrays."""

import pathlib
import pickle
import subprocess
import sys
import threading
import unittest

import numpy as np

import my_ops


def floats(*shape):
    return np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)


class Results(unittest.TestCase):
    def test_a_result_does_not_inherit_a_mask(self):
        masked = np.ma.masked_greater(floats(4), 1)
        self.assertIs(type(my_ops.multiply(masked, floats(4))), np.ndarray)

    def test_a_result_is_an_array_of_the_same_shape(self):
        for shape in [(1000,), (3, 5, 7), (), (0,), (4, 0)]:
            a, b = floats(*shape), floats(*shape)
            result = my_ops.multiply(a, b)
            self.assertIs(type(result), np.ndarray)
            np.testing.assert_array_equal(result, a * b, strict=True)

    def test_an_output_is_written_where_it_is(self):
        whole = floats(30)
        out = whole[10:20]
        self.assertIs(my_ops.multiply(whole[:10], whole[20:], out=out), out)
        np.testing.assert_array_equal(whole[10:20], floats(10) * (floats(10) + 20))

    def test_inputs_may_be_read_only_or_the_same_or_have_any_stride_on_an_axis_of_one(self):
        a = floats(4, 6)[1:2:3, :5]
        a.flags.writeable = False
        np.testing.assert_array_equal(my_ops.multiply(a, a), a * a)

    def test_an_array_type_is_the_last_axis_and_results_may_have_other_types(self):
        points = np.arange(24, dtype=np.int16).reshape(2, 4, 3)
        copy, count = my_ops.copy_points(points)
        np.testing.assert_array_equal(copy, points, strict=True)
        np.testing.assert_array_equal(count, np.uint64(8), strict=True)
        with self.assertRaisesRegex(ValueError, r"'points'.*must end in \[3\]"):
            my_ops.copy_points(points.reshape(3, 8))

    def test_nothing_is_kept(self):
        a = floats(5)
        references = sys.getrefcount(a)
        my_ops.multiply(a, a)
        self.assertRaises(ValueError, my_ops.multiply, a, a, out=a)
        self.assertEqual(sys.getrefcount(a), references)


class Refusals(unittest.TestCase):
    def test_each_names_its_argument(self):
        whole = floats(12)
        a = whole[:6]
        read_only = floats(6)
        read_only.flags.writeable = False
        misaligned = np.zeros(25, np.uint8)[1:].view(np.float32)
        cases = [
            (TypeError, "'a' is a list", dict(a=[1.0])),
            (TypeError, "'b' is a NoneType", dict(b=None)),
            (TypeError, "'b' holds float64: convert it to float32", dict(b=np.zeros(6))),
            (TypeError, "'out' holds bool", dict(out=np.zeros(6, bool))),
            (TypeError, "'b' cannot be shared", dict(b=a.astype(">f4"))),
            (ValueError, "'b' is not contiguous", dict(b=whole[::2])),
            (ValueError, "'b' is not contiguous", dict(b=a[::-1])),
            (ValueError, "'a' is not contiguous", dict(a=floats(2, 3).T)),
            (ValueError, "'b' is not contiguous", dict(b=np.broadcast_to(a[:1], 6))),
            (ValueError, "'b' is not aligned", dict(b=misaligned)),
            (ValueError, "'b' must have the shape", dict(b=whole)),
            (ValueError, "'out' is read-only", dict(out=read_only)),
            (ValueError, "'out' shares memory with 'a'", dict(out=whole[5:11])),
        ]
        for kind, message, arguments in cases:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                my_ops.multiply(**{"a": a, "b": floats(6), **arguments})
        np.testing.assert_array_equal(whole, floats(12))

    def test_a_panic_is_an_exception_and_the_next_call_works(self):
        with self.assertRaisesRegex(my_ops.KernelPanic, "`multiply` panicked at .*lib.rs.*unlucky"):
            my_ops.multiply(-floats(20), floats(20))
        self.assertEqual(my_ops.multiply(floats(3), floats(3))[2], 4)

    def test_a_panic_can_be_sent_to_another_process(self):
        with self.assertRaises(my_ops.KernelPanic) as raised:
            my_ops.multiply(-floats(20), floats(20))
        sent = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((type(sent), sent.args), (my_ops.KernelPanic, raised.exception.args))


class Package(unittest.TestCase):
    def test_other_threads_run_while_a_kernel_does(self):
        slow, out = np.float32([-7]), np.float32([0])
        has_begun = threading.Event()

        def work():
            # A thread's first call gives up the GIL to open the device, too.
            my_ops.multiply(out, out)
            has_begun.set()
            my_ops.multiply(slow, slow, out=out)

        # With this, the worker keeps the GIL until it gives it up itself.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(100)
        worker = threading.Thread(target=work)
        worker.start()
        has_begun.wait()
        self.assertEqual(out[0], 0)
        worker.join()
        self.assertEqual(out[0], 49)

    def test_it_has_stubs_and_code_for_every_gpu(self):
        folder = pathlib.Path(my_ops.__file__).parent
        self.assertIn("def multiply(", (folder / "__init__.pyi").read_text())
        self.assertTrue((folder / "py.typed").exists())
        for target in ["gfx1030", "gfx942", "sm_35", "sm_75"]:
            self.assertIn(target, my_ops.devices())

    def test_the_cpu_needs_no_driver_and_loads_none(self):
        script = "import my_ops, numpy; a = numpy.float32([3]); print(my_ops.multiply(a, a))"
        script += "; print('stand_in' in open('/proc/self/maps').read())"
        printed = subprocess.check_output([sys.executable, "-c", script], text=True)
        self.assertEqual(printed, "[9.]\nFalse\n")
