# shellcheck shell=bash
# Sourced by the other scripts. `set_up NAME...` installs requirements/NAME.txt and builds the
# package under .workspace/, doing only what is missing, and then enters that environment.
# It uses the sourced ROS if there is one. ROAD_CONTEXT_WHEELS=jazzy or kilted asks for wheels.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [ -n "${ROS_DISTRO:-}" ] && [ -z "${ROAD_CONTEXT_WHEELS:-}" ] && python3 -c 'import rclpy' 2>/dev/null; then
  ros=$ROS_DISTRO
  workspace=$root/.workspace/$ros
else
  ros=wheels
  export ROAD_CONTEXT_WHEELS=${ROAD_CONTEXT_WHEELS:-jazzy}
  case $ROAD_CONTEXT_WHEELS in
  jazzy | 1) distro=jazzy suffix= ;;
  kilted) distro=kilted suffix=-kilted ;;
  *) echo "ROAD_CONTEXT_WHEELS must be jazzy or kilted, not $ROAD_CONTEXT_WHEELS" >&2 && exit 2 ;;
  esac
  workspace=$root/.workspace/wheels$suffix
fi
# Training does not depend on the distro, so a second one does without its 6 GB.
training=train
[ -z "${suffix:-}" ] || training=
venv=$workspace/venv

# once NAME FINGERPRINT COMMAND...: run COMMAND unless it has succeeded with this fingerprint.
once() {
  local name=$1 fingerprint log=$workspace/$1.log
  fingerprint=$(echo "$root $2" | sha256sum)
  shift 2
  [ "$(cat "$workspace/$name.done" 2>/dev/null)" != "$fingerprint" ] || return 0
  echo "Setting up: $name (log: $log)" >&2
  if ! "$@" >"$log" 2>&1 </dev/null; then
    tail -n 30 "$log" >&2
    echo "Setting up $name failed." >&2
    exit 1
  fi
  echo "$fingerprint" >"$workspace/$name.done"
}

make_venv() {
  rm -rf "$venv" "$workspace"/*.done
  if [ "$ros" = wheels ]; then
    python3 -m venv "$venv" && touch "$workspace/constraints.txt"
  else
    # The installed ROS was compiled against the system's major version of NumPy. The system's
    # pytest would run outside this environment, so install one here even if that one would do.
    python3 -m venv --system-site-packages "$venv" &&
      python3 -c 'import numpy; print(f"numpy=={numpy.__version__[0]}.*")' >"$workspace/constraints.txt" &&
      "$venv/bin/python" -m pip install --ignore-installed pytest
  fi
}

install() {
  "$venv/bin/python" -m pip install -c "$workspace/constraints.txt" -r "$root/requirements/$1.txt"
}

install_ros() {
  # The wheels name include folders of the machine that built them.
  install "ros$suffix" && find "$venv/share" -name '*generator_pyExport.cmake' \
    -exec sed -i -E 's#;?/opt/python/[^;"]*##g' {} +
}

build() {
  for tool in cmake make c++; do
    command -v $tool || { echo "Building the messages needs $tool; install it first."; return 1; }
  done
  rm -rf "$workspace/install"
  python -m colcon --log-base "$workspace/log" build --paths "$root" --symlink-install \
    --build-base "$workspace/build" --install-base "$workspace/install" \
    --event-handlers console_direct+ --cmake-args "-DPython3_EXECUTABLE=$venv/bin/python"
}

set_up() {
  mkdir -p "$workspace" && touch "$root/.workspace/COLCON_IGNORE"
  exec 9>"$workspace/lock" && flock 9
  once python venv make_venv
  export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
  if [ "$ros" = wheels ]; then
    unset _ROS_WHEELS_BOOTSTRAP_COMPLETE  # Left by a caller that runs on other wheels.
    export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv ROS_DISTRO=$distro
    once ros "$(cat "$root/requirements/ros$suffix.txt")" install_ros
  fi
  for name in "$@"; do
    # pip's OpenCV would hide the one that cv_bridge was built with.
    if [ "$name" = run ] && [ "$ros" != wheels ] && python -c 'import cv2' 2>/dev/null; then
      name=robot
    fi
    once "$name" "$(cat "$root/requirements/$name.txt")" install "$name"
  done
  # Files are linked, not copied, so only new files and changed messages need a build.
  once package "$(cd "$root" && cat CMakeLists.txt package.xml msg/* &&
    find road_context_ros config launch -type f -not -name '*.pyc' | sort)" build
  exec 9>&-
  set +u
  # shellcheck source=/dev/null
  source "$workspace/install/local_setup.bash"
  set -u
  # ROS's pytest plugins are for the distro's own pytest. scripts/test names the one that it needs.
  export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
  export PATH=$PATH:$workspace/install/road_context_ros/lib/road_context_ros
}

keep_dds_on_loopback() {
  unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
  export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
  [ "$ROS_DISTRO" != humble ] || export ROS_LOCALHOST_ONLY=1
}
