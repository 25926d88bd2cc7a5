---
scene: noleak-molecule
kube: "{{ kubectl | quote }} --kubeconfig={{ noleak_kubeconfig | quote }} --namespace={{ scene }}"
leaks:
  - {name: bert-worker, job: bert}
  - {name: expired-notebook, annotations: {noleak.cluster/expires: "2020-01-01T00:00:00Z"}}
  - {name: grpo-train, gang: grpo}
  - {name: lfs-test-left}
look_alikes:
  - {name: llama-worker, job: llama}
  - {name: bert-debugger, job: bert, annotations: {noleak.cluster/keep: "true"}}
  - {name: ppo-train, gang: ppo}
  - {name: lfs-test-owned, job: llama}
  - {name: unowned-notebook}
scontrol: "{{ (noleak_slurm_bin_dir ~ '/scontrol') | quote }}"
stale_address: 127.0.2.1
