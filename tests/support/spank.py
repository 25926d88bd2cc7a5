"""A real plugin that gives sbatch options which Slurm does not have, as pyxis does."""

import contextlib
import subprocess

SOURCE = """
struct option { char *name, *arginfo, *usage; int has_arg, val; void *callback; };
extern int spank_option_register(void *, struct option *);
const char plugin_name[] = "lab", plugin_type[] = "spank";
const unsigned int plugin_version = VERSION, spank_plugin_version = 1;
static struct option options[] = {
    {"container-writable", 0, "takes no value", 0, 0, 0},
    {"container-image", "IMAGE", "needs a value", 1, 1, 0},
    {"trace", "LEVEL", "may have a value", 2, 2, 0},
};
int slurm_spank_init(void *spank, int count, char **arguments) {
    for (int each = 0; each < 3; each++) spank_option_register(spank, &options[each]);
    return 0;
}
"""


@contextlib.contextmanager
def plugin_options(slurm):
    major, minor = map(int, slurm.version.split("."))
    plugin, stack = slurm.dir / "etc/lab.so", slurm.dir / "etc/plugstack.conf"
    command = ["cc", "-shared", "-fPIC", "-nostdlib", f"-DVERSION={major << 16 | minor << 8}", "-o", plugin, "-xc", "-"]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    stack.write_text(f"required {plugin}\n")
    try:
        yield
    finally:
        stack.write_text("")
