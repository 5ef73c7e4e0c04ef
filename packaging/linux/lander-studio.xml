<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-lander-genome">
    <comment>Lunar Lander pilot</comment>
    <icon name="lander-studio"/>
    <glob pattern="*.genome"/>
  </mime-type>
</mime-info>
