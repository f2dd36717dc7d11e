If there is an AMD GPU on the PCI bus, the workload uses it. If /dev/kfd then
cannot be used, that is an error, so a broken driver never passes. With no AMD
GPU it uses the virtual one, and says so.
