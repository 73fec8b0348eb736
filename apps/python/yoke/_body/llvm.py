"""The few things that yoke asks of LLVM."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding


@functools.cache
def target(triple: str) -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding.Target.from_triple(triple)


@functools.cache
def host_cpu() -> tuple[str, str]:
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def host_machine() -> Any:
    cpu, features = host_cpu()
    native = target(binding.get_process_triple())
    return native.create_target_machine(cpu, features, opt=3, jit=True)


def gpu_machine(compute_capability: int) -> Any:
    """NVRTC makes the machine code, and PTX for an older GPU serves a newer one."""
    known = max(each for each in (50, 60, 70, 80, 90) if each <= compute_capability)
    return target("nvptx64-nvidia-cuda").create_target_machine(f"sm_{known}", opt=3)


@contextmanager
def options(*changes: tuple[str, object, object]) -> Iterator[None]:
    """Each is a name, its value meanwhile and its default. They are the whole process's."""
    with binding.ffi.lib._lock:
        try:
            for name, value, _ in changes:
                binding.set_option("yoke", f"-{name}={value}")
            yield
        finally:
            for name, _, default in changes:
                binding.set_option("yoke", f"-{name}={default}")


def parse(*texts: str) -> Any:
    """One module, in a context of its own, since a context keeps all that was ever in it."""
    context = binding.create_context()
    module, *others = (binding.parse_assembly(text, context) for text in texts)
    for other in others:
        module.link_in(other)
    return module


def keep_only(module: Any, *names: str) -> None:
    """Inlines every function into those."""
    for each in *module.functions, *module.global_variables:
        if each.is_declaration or each.name in names:
            continue
        each.linkage = "internal"
        if each.is_function and b"noinline" not in b" ".join(each.attributes):
            each.add_function_attribute("alwaysinline")
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, pass_builder(host_machine()))


def pass_builder(machine: Any, vectorize: bool = False) -> Any:
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = vectorize
    return binding.create_pass_builder(machine, tuning)


def simplify(module: Any, name: str) -> None:
    """Only what is good on any processor: it unrolls short loops in full, and vectorizes none."""
    builder = pass_builder(host_machine())
    builder.getFunctionPassManager().run(module.get_function(name), builder)
    keep_only(module, name)


def optimize(module: Any, machine: Any, vectorize: bool) -> None:
    builder = pass_builder(machine, vectorize)
    builder.getModulePassManager().run(module, builder)


def load(code: bytes) -> Any:
    """An engine that holds the machine code of an object file for as long as it lasts."""
    engine = binding.create_mcjit_compiler(parse(""), host_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def has_loop(text: str) -> bool:
    """Whether a branch leads to a block that is written before it."""
    seen: set[str] = set()
    for line in text.splitlines():
        if label := re.match(r'([^\s:]+|"[^"]*"):', line):
            seen.add(label[1])
        elif seen.intersection(re.findall(r'label %([^\s,]+|"[^"]*")', line)):
            return True
    return False
