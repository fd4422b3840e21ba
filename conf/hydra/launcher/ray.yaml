# Joins the Ray cluster at RAY_ADDRESS, or starts one on loopback. Needs the `ray` extra.
_target_: hydra_plugins.hydra_ray_launcher.ray_launcher.RayLauncher
ray:
  init:
    address: ${oc.env:RAY_ADDRESS,local}
    include_dashboard: false
    log_to_driver: false
    logging_level: ERROR
  remote:
    num_cpus: 1
