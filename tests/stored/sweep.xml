<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cufault" time="0.153" tests="1" failures="0" errors="1" skipped="0">
  <testsuite name="sweep ./driver_steps alloc=8 free" hostname="n1" timestamp="2026-12-29T22:09:48" time="0.000" tests="0" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cufault" value="0.1.0" />
      <property name="gpu" value="Scripted GPU 0" />
      <property name="driver" value="unknown" />
    </properties>
  </testsuite>
  <testsuite name="cufault" hostname="n1" timestamp="2026-12-29T22:09:48" time="0.000" tests="1" failures="0" errors="1" skipped="0">
    <properties>
      <property name="cufault" value="0.1.0" />
      <property name="gpu" value="Scripted GPU 0" />
      <property name="driver" value="unknown" />
    </properties>
    <testcase name="run" classname="cufault" time="0.000">
      <error type="exit 3" message="Nothing was tested: the program made no call of the chosen kinds." />
    </testcase>
  </testsuite>
</testsuites>
