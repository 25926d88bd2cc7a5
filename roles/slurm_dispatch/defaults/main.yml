---
slurm_dispatch_wrapper_path: /usr/local/bin/noleak-sbatch
