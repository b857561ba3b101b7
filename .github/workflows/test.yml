name: test
on: [push, pull_request]

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted, lyrical]
    runs-on: ubuntu-latest
    container:
      image: ros:${{ matrix.distro }}
      options: --shm-size=1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install what package.xml names
        run: |
          apt-get update && apt-get install -y python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --from-paths . --ignore-src
      - name: Lint, type-check and test
        run: source "/opt/ros/$ROS_DISTRO/setup.bash" && scripts/test
