# Works out which installations the job would use. Where it names none, those on the PATH are reported.

newline='
'

watch_process() {
  process=$1 etc=${root:-/proc/$1/root}/etc job_folder=/proc/$1/cwd
}

# Sets $resolved: what a running process has mapped, or else what the program needs.
resolve_job() {
  net_plugin=${NCCL_NET_PLUGIN:-libnccl-net.so}
  optional="libibverbs.so.1 libucp.so.0 libfabric.so.1 libnccl.so.2 $net_plugin libnccl-net-$net_plugin.so"
  if [ "$process" != self ]; then
    resolved=$(mapped_libraries; resolve '' "$optional")
    return
  fi
  if find_python "${python_command:-$job_program}" || { [ "$python_script" ] && find_python python3; }; then
    python_objects
  elif find_program "$job_program"; then
    objects=$(readlink -f "$path")
  elif [ "$job_program" ]; then
    section unfound "$job_program"
  fi
  resolved=$(resolve "$objects" "$optional")
}

mapped_libraries() {
  sed -n 's,^[^/]*\(/.*/lib[^/]*[.]so[.0-9]*\)\( (deleted)\)*$,\1,p' "$root/proc/$process/maps" | uniq |
    while IFS= read -r path; do
      [ "$path" -ef "/proc/$process/root$path" ] || [ "$root" ] || path=/proc/$process/root$path
      printf 'loaded %s %s\n' "${path##*/}" "$path"
    done
}

find_mpi() {
  if lookup loaded 'libmpi.so*' || lookup loaded 'libmpich.so*' || lookup loaded 'lib[hp][pc]mpi.so*'; then
    place "$path"
    mpi program
  elif lookup missing 'libmpi*'; then
    section unfound "$name"
  fi
  [ "$mpi_launcher" ] || return 0
  # The launcher is the one on the caller's PATH, which a login on this host may lack.
  find_program "$job_launcher" "$launcher_path" || path=${job_launcher##*/}
  tool_of "$mpi_launcher" launcher "$path"
}

find_installed_mpi() {
  tool_of open_mpi installed ompi_info
  tool_of intel_mpi installed impi_info
  tool_of mpich_family installed mpichversion || tool_of mpich_family installed mpiname
  [ ! -f "$MPI_ROOT/etc/hpmpi.conf" ] || tool_of hp_mpi installed "$MPI_ROOT/bin/mpirun"
}

# UCX and libfabric are those that the MPI library or its components are linked to. Intel MPI prefers its own libfabric.
find_layers() {
  objects=
  for object in "$companion" "$open_mpi_components/mca_pml_ucx.so" "$open_mpi_components/mca_mtl_ofi.so"; do
    [ ! -f "$object" ] || objects=$objects$newline$object
  done
  [ ! "$objects" ] || resolved=$(resolve "$objects" '' | sed -n 's/^loaded /available /p')$newline$resolved
  case $intel_prefix:$I_MPI_OFI_LIBRARY_INTERNAL in
    :* | *:0 | *:no | *:off | *:disable) ;;
    *) for own in lib ../libfabric/lib intel64/libfabric/lib libfabric/lib opt/mpi/libfabric/lib; do
      own=$intel_prefix/$own/libfabric.so.1
      [ ! -f "$own" ] || resolved="available libfabric.so.1 $own$newline$resolved"
    done ;;
  esac
  layer ucx 'libucp.so*' || tool_of ucx installed ucx_info
  case $reported in
    *open_mpi* | *intel_mpi*) ;;
    *) [ "$companion" ] || [ ! "$known_job" ] || lookup loaded 'libfabric.so*' || return 0 ;;
  esac
  layer libfabric 'libfabric.so*' || tool_of libfabric installed fi_info
}

find_nccl() {
  if lookup loaded 'libnccl.so*'; then place "$path"
  elif [ "$wheel_nccl" ]; then place "$wheel_nccl"
  # PyTorch then has NCCL built in, and its version is not to be had cheaply.
  elif [ "$torch" ] && ! lookup missing 'libnccl.so*'; then place "$torch"
  else return 1
  fi
  nccl program
  return 0
}

find_installed_nccl() {
  if find_python python3 && package nvidia/nccl/lib/libnccl.so.2; then
    place "$path"
    nccl installed
  else
    layer nccl 'libnccl.so*'
  fi
}

software() {
  [ ! "$job_folder" ] || cd -P "$job_folder"
  resolve_job
  find_mpi
  known_job=$reported
  if find_nccl; then known_job=1; else find_installed_nccl; fi
  [ "$known_job" ] || find_installed_mpi
  find_layers
  if lookup '[al]*' 'libibverbs.so*'; then section libibverbs "$(readlink -f "$path")"; elif lookup cache -; then section libibverbs; fi
  settings
}
