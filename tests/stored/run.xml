<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cufault" time="0.078" tests="2" failures="0" errors="1" skipped="0">
  <testsuite name="catalogue" hostname="n1" timestamp="2026-12-29T22:09:48" time="0.015" tests="1" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cufault" value="0.1.0" />
      <property name="gpu" value="none" />
      <property name="driver" value="unknown" />
    </properties>
    <testcase name="init/no_driver" classname="catalogue" time="0.015" file="faults/init/drivers.cpp" line="28" />
  </testsuite>
  <testsuite name="cufault" hostname="n1" timestamp="2026-12-29T22:09:48" time="0.000" tests="1" failures="0" errors="1" skipped="0">
    <properties>
      <property name="cufault" value="0.1.0" />
      <property name="gpu" value="none" />
      <property name="driver" value="unknown" />
    </properties>
    <testcase name="run" classname="cufault" time="0.000">
      <error type="exit 3" message="Nothing was tested on a GPU: no NVIDIA driver (libcuda.so.1) could be loaded. Where that is intended, pass --allow-no-gpu or set CUFAULT_ALLOW_NO_GPU=1." />
    </testcase>
  </testsuite>
</testsuites>
