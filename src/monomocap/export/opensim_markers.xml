<?xml version="1.0" encoding="UTF-8" ?>
<OpenSimDocument Version="40000">
  <!-- For the full-body model of Rajagopal et al. (2016) and others with its body names.
       Our limb joints are joint centres, which are those bodies' origins.
       The spine marker rides on the pelvis because two hips alone leave its tilt open. -->
  <MarkerSet name="monomocap">
    <objects>
      <Marker name="spine">
        <socket_parent_frame>/bodyset/pelvis</socket_parent_frame>
        <location>-0.1 0.19 0</location>
      </Marker>
      <Marker name="neck">
        <socket_parent_frame>/bodyset/torso</socket_parent_frame>
        <location>0 0.39 0</location>
      </Marker>
      <Marker name="left_shoulder">
        <socket_parent_frame>/bodyset/humerus_l</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="right_shoulder">
        <socket_parent_frame>/bodyset/humerus_r</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="left_elbow">
        <socket_parent_frame>/bodyset/ulna_l</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="right_elbow">
        <socket_parent_frame>/bodyset/ulna_r</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="left_wrist">
        <socket_parent_frame>/bodyset/hand_l</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="right_wrist">
        <socket_parent_frame>/bodyset/hand_r</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="left_hip">
        <socket_parent_frame>/bodyset/femur_l</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="right_hip">
        <socket_parent_frame>/bodyset/femur_r</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="left_knee">
        <socket_parent_frame>/bodyset/tibia_l</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="right_knee">
        <socket_parent_frame>/bodyset/tibia_r</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="left_ankle">
        <socket_parent_frame>/bodyset/talus_l</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="right_ankle">
        <socket_parent_frame>/bodyset/talus_r</socket_parent_frame>
        <location>0 0 0</location>
      </Marker>
      <Marker name="left_heel">
        <socket_parent_frame>/bodyset/calcn_l</socket_parent_frame>
        <location>0 -0.01 0</location>
      </Marker>
      <Marker name="right_heel">
        <socket_parent_frame>/bodyset/calcn_r</socket_parent_frame>
        <location>0 -0.01 0</location>
      </Marker>
      <Marker name="left_big_toe">
        <socket_parent_frame>/bodyset/calcn_l</socket_parent_frame>
        <location>0.22 -0.01 0</location>
      </Marker>
      <Marker name="right_big_toe">
        <socket_parent_frame>/bodyset/calcn_r</socket_parent_frame>
        <location>0.22 -0.01 0</location>
      </Marker>
    </objects>
  </MarkerSet>
</OpenSimDocument>
