main() {
  echo @wireup-survey 1
  program_path=$PATH library_path=$LD_LIBRARY_PATH python_path=$PYTHONPATH
  export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin:/usr/bin:/bin"
  set +efu
  unset IFS CDPATH GREP_OPTIONS QUOTING_STYLE
  unset job_folder job_program job_launcher launcher_path mpi_launcher python_command python_script
  unset count_traffic objects companion reported torch wheel_nccl
  unset open_mpi_etc open_mpi_components intel_prefix hp_prefix ucx_etc ucx_folder libfabric_etc has_timeout
  # WIREUP_ROOT lets a copied tree stand in for /sys, /proc, /dev and /etc.
  root=$WIREUP_ROOT process=self tool_seconds=20
  etc=$root/etc
  timeout -s KILL 5 true && has_timeout=1
  environment
  describe_job
  # Both halves work at once, and their output stays in order.
  software | { (hardware </dev/null); section software; cat; }
  echo @wireup-end
}

main </dev/null 2>/dev/null
exit 0
