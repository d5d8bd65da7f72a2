# Each function reports one installation, described by $path, $folder and $prefix. Its argument says how it was found.

# Runs a tool of this installation against this very library.
tool() {
  program=$prefix/bin/$1
  shift
  [ -x "$program" ] && LD_LIBRARY_PATH=$folder${library_path:+:$library_path} briefly "$program" "$@"
}

open_mpi() {
  section library openmpi "$1" "$path"
  info=$(tool ompi_info --all --parsable |
    grep -E '^(ompi:version:full|config:cli|path:(sysconfdir|pkgdatadir|pkglibdir)|mca:(pml|mtl|btl|coll|osc):[a-z0-9_]+:version:"?component)')
  printf '%s\n' "$info" | framed
  [ ! "$open_mpi_etc" ] || return 0
  # Without ompi_info, as in an image with only the run-time package.
  open_mpi_etc=$prefix/etc open_mpi_share=$prefix/share/openmpi
  [ "$prefix" != /usr ] || open_mpi_etc=$etc/openmpi
  while IFS=: read -r kind name value; do
    case $kind:$name in
      path:sysconfdir) open_mpi_etc=$value ;;
      path:pkgdatadir) open_mpi_share=$value ;;
      path:pkglibdir) open_mpi_components=$value ;;
    esac
  done <<END
$info
END
}

mpich_family() {
  section library mpich "$1" "$path"
  { tool mpichversion || tool mpiname -a || strings_of "$path" | grep -m1 -E '^(MVAPICH2?|MPICH) Version'; } | framed
}

intel_mpi() {
  section library intelmpi "$1" "$path"
  tool mpiexec.hydra --version | framed
  intel_prefix=$prefix
}

hp_mpi() {
  section library hpmpi "$1" "$path"
  tool mpirun -version 2>&1 | framed
  hp_prefix=$prefix
}

strings_of() { tr -cs ' -~' '\n' <"$1"; }

# mpi HOW: tells the family of an MPI library by the files beside it.
mpi() {
  set -- "$1" "$folder"/libopen-pal.so*
  if [ -x "$prefix/bin/impi_info" ] || [ -f "$prefix/bin/mpivars.sh" ]; then family=intel_mpi
  elif [ -f "$folder/libhpmpi.so" ] || [ -f "$folder/libpcmpi.so" ]; then family=hp_mpi
  elif [ "${path#"$folder"/libmpi.so}" != "$path" ] && [ -f "$2" ]; then family=open_mpi
  else family=mpich_family
  fi
  report_once "$family" "$1"
}

report_once() {
  case $reported in *" $1:$prefix "*) return ;; esac
  reported="$reported $1:$prefix "
  "$@"
}

# tool_of FAMILY HOW PROGRAM: reports the installation that a program belongs to.
tool_of() {
  find_program "$3" || return
  place "$path"
  prefix=${path%/*/*} folder=${path%/*/*}/lib
  [ "$reported" ] || companion=$folder/libmpi.so
  report_once "$1" "$2"
  return 0
}

ucx() {
  section library ucx "$1" "$path"
  info=$(tool ucx_info -v)
  { printf '%s\n' "$info"; for module in "$folder"/ucx/libuct_*.so.0; do [ -f "$module" ] && echo "module ${module##*/}"; done; } | framed
  ucx_folder=$folder
  sysconfdir "$info"
  ucx_etc=$configured
}

sysconfdir() {
  case $1 in
    *--sysconfdir=/*) configured=/${1##*--sysconfdir=/} configured=${configured%%[ "$newline"]*} ;;
    *) configured=$prefix/etc ;;
  esac
  case $configured in /etc | /usr/etc) configured=$etc ;; esac
}

libfabric() {
  section library libfabric "$1" "$path"
  (
    # The list must show every provider, and Intel's are separate files.
    unset FI_PROVIDER FI_LOG_LEVEL
    if [ "$intel_prefix" ]; then
      export I_MPI_ROOT="${I_MPI_ROOT:-$intel_prefix}"
      [ -x "$prefix/bin/fi_info" ] || prefix=$intel_prefix
      FI_PROVIDER_PATH=${FI_PROVIDER_PATH:-$folder/prov:$folder}
    fi
    [ ! "$FI_PROVIDER_PATH" ] || export FI_PROVIDER_PATH
    if ! tool fi_info --version; then
      printf '%s\n' "$prefix"/conda-meta/libfabric*-[0-9]*.json | sed -n 's,.*/libfabric1*-\([0-9.]*\)-.*,libfabric: \1,p'
      exit
    fi
    tool fi_info -l || exit
    # The list leaves out verbs while no port is up, although it is built.
    ! grep -q vrb_ "$path" || echo verbs:
  ) | framed
  sysconfdir ''
  libfabric_etc=$configured
}

nccl() {
  section library nccl "$1" "$path"
  {
    case ${path##*/} in
      libnccl.so.2.*) echo "NCCL version ${path##*.so.}" ;;
      libnccl*) strings_of "$path" | grep -m1 -oE '^NCCL version [0-9]+[.][0-9.]+' ;;
    esac
    if lookup '[al]*' "$net_plugin" || lookup '[al]*' "libnccl-net-$net_plugin.so"; then echo "plugin ${path##*/}"; fi
  } | framed
}

# layer FUNCTION NAME: reports a library that the program loads, or else the one that dlopen would find.
layer() {
  if lookup loaded "$2"; then how=program; elif lookup available "$2"; then how=installed; else return 1; fi
  place "$path"
  "$1" "$how"
  return 0
}
