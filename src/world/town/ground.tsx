<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="ground" tilewidth="16" tileheight="16" tilecount="144" columns="16">
 <image source="ground.png" width="256" height="144"/>
 <tile id="48">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,0 16,16 0,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="48" duration="700"/>
   <frame tileid="64" duration="700"/>
  </animation>
 </tile>
 <tile id="49">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 8,0 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="49" duration="700"/>
   <frame tileid="65" duration="700"/>
  </animation>
 </tile>
 <tile id="50">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="8,0 16,0 16,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="50" duration="700"/>
   <frame tileid="66" duration="700"/>
  </animation>
 </tile>
 <tile id="51">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,0 16,8 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="51" duration="700"/>
   <frame tileid="67" duration="700"/>
  </animation>
 </tile>
 <tile id="52">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="8,16 0,16 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="52" duration="700"/>
   <frame tileid="68" duration="700"/>
  </animation>
 </tile>
 <tile id="53">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 8,0 8,16 0,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="53" duration="700"/>
   <frame tileid="69" duration="700"/>
  </animation>
 </tile>
 <tile id="54">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="8,0 16,0 16,8 8,16 0,16 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="54" duration="700"/>
   <frame tileid="70" duration="700"/>
  </animation>
 </tile>
 <tile id="55">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,0 16,8 8,16 0,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="55" duration="700"/>
   <frame tileid="71" duration="700"/>
  </animation>
 </tile>
 <tile id="56">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="16,8 16,16 8,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="56" duration="700"/>
   <frame tileid="72" duration="700"/>
  </animation>
 </tile>
 <tile id="57">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 8,0 16,8 16,16 8,16 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="57" duration="700"/>
   <frame tileid="73" duration="700"/>
  </animation>
 </tile>
 <tile id="58">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="8,0 16,0 16,16 8,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="58" duration="700"/>
   <frame tileid="74" duration="700"/>
  </animation>
 </tile>
 <tile id="59">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,0 16,16 8,16 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="59" duration="700"/>
   <frame tileid="75" duration="700"/>
  </animation>
 </tile>
 <tile id="60">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="16,8 16,16 0,16 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="60" duration="700"/>
   <frame tileid="76" duration="700"/>
  </animation>
 </tile>
 <tile id="61">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 8,0 16,8 16,16 0,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="61" duration="700"/>
   <frame tileid="77" duration="700"/>
  </animation>
 </tile>
 <tile id="62">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="8,0 16,0 16,16 0,16 0,8"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="62" duration="700"/>
   <frame tileid="78" duration="700"/>
  </animation>
 </tile>
 <tile id="63">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,0 16,16 0,16"/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="63" duration="700"/>
   <frame tileid="79" duration="700"/>
  </animation>
 </tile>
 <tile id="88">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
  <animation>
   <frame tileid="88" duration="780"/>
   <frame tileid="89" duration="780"/>
  </animation>
 </tile>
 <tile id="93">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
  <animation>
   <frame tileid="93" duration="870"/>
   <frame tileid="94" duration="870"/>
  </animation>
 </tile>
 <tile id="95">
  <animation>
   <frame tileid="95" duration="650"/>
   <frame tileid="96" duration="650"/>
  </animation>
 </tile>
 <tile id="97">
  <animation>
   <frame tileid="97" duration="720"/>
   <frame tileid="98" duration="720"/>
  </animation>
 </tile>
 <tile id="99">
  <animation>
   <frame tileid="99" duration="790"/>
   <frame tileid="100" duration="790"/>
  </animation>
 </tile>
 <tile id="101">
  <animation>
   <frame tileid="101" duration="860"/>
   <frame tileid="102" duration="860"/>
  </animation>
 </tile>
 <tile id="115">
  <objectgroup draworder="index">
   <object id="1" x="0" y="9" width="16" height="5"/>
  </objectgroup>
 </tile>
 <tile id="116">
  <objectgroup draworder="index">
   <object id="1" x="6" y="9" width="10" height="5"/>
  </objectgroup>
 </tile>
 <tile id="117">
  <objectgroup draworder="index">
   <object id="1" x="0" y="9" width="10" height="5"/>
  </objectgroup>
 </tile>
 <tile id="118">
  <objectgroup draworder="index">
   <object id="1" x="6" y="0" width="4" height="16"/>
  </objectgroup>
 </tile>
 <tile id="120">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="6"/>
  </objectgroup>
 </tile>
 <tile id="121">
  <objectgroup draworder="index">
   <object id="1" x="0" y="11" width="16" height="5"/>
  </objectgroup>
 </tile>
 <tile id="129">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="130">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="131">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="132">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="133">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="134">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="135">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="136">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="137">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="138">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="139">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="140">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <wangsets>
  <wangset name="meadow" type="corner" tile="15">
   <wangcolor name="meadow" color="#62a84f" tile="-1" probability="1"/>
   <wangtile tileid="1" wangid="0,0,0,0,0,0,0,1"/>
   <wangtile tileid="2" wangid="0,1,0,0,0,0,0,0"/>
   <wangtile tileid="3" wangid="0,1,0,0,0,0,0,1"/>
   <wangtile tileid="4" wangid="0,0,0,0,0,1,0,0"/>
   <wangtile tileid="5" wangid="0,0,0,0,0,1,0,1"/>
   <wangtile tileid="6" wangid="0,1,0,0,0,1,0,0"/>
   <wangtile tileid="7" wangid="0,1,0,0,0,1,0,1"/>
   <wangtile tileid="8" wangid="0,0,0,1,0,0,0,0"/>
   <wangtile tileid="9" wangid="0,0,0,1,0,0,0,1"/>
   <wangtile tileid="10" wangid="0,1,0,1,0,0,0,0"/>
   <wangtile tileid="11" wangid="0,1,0,1,0,0,0,1"/>
   <wangtile tileid="12" wangid="0,0,0,1,0,1,0,0"/>
   <wangtile tileid="13" wangid="0,0,0,1,0,1,0,1"/>
   <wangtile tileid="14" wangid="0,1,0,1,0,1,0,0"/>
   <wangtile tileid="15" wangid="0,1,0,1,0,1,0,1"/>
  </wangset>
  <wangset name="dirt" type="corner" tile="31">
   <wangcolor name="dirt" color="#e2c288" tile="-1" probability="1"/>
   <wangtile tileid="17" wangid="0,0,0,0,0,0,0,1"/>
   <wangtile tileid="18" wangid="0,1,0,0,0,0,0,0"/>
   <wangtile tileid="19" wangid="0,1,0,0,0,0,0,1"/>
   <wangtile tileid="20" wangid="0,0,0,0,0,1,0,0"/>
   <wangtile tileid="21" wangid="0,0,0,0,0,1,0,1"/>
   <wangtile tileid="22" wangid="0,1,0,0,0,1,0,0"/>
   <wangtile tileid="23" wangid="0,1,0,0,0,1,0,1"/>
   <wangtile tileid="24" wangid="0,0,0,1,0,0,0,0"/>
   <wangtile tileid="25" wangid="0,0,0,1,0,0,0,1"/>
   <wangtile tileid="26" wangid="0,1,0,1,0,0,0,0"/>
   <wangtile tileid="27" wangid="0,1,0,1,0,0,0,1"/>
   <wangtile tileid="28" wangid="0,0,0,1,0,1,0,0"/>
   <wangtile tileid="29" wangid="0,0,0,1,0,1,0,1"/>
   <wangtile tileid="30" wangid="0,1,0,1,0,1,0,0"/>
   <wangtile tileid="31" wangid="0,1,0,1,0,1,0,1"/>
  </wangset>
  <wangset name="cobble" type="corner" tile="47">
   <wangcolor name="cobble" color="#ddd5cc" tile="-1" probability="1"/>
   <wangtile tileid="33" wangid="0,0,0,0,0,0,0,1"/>
   <wangtile tileid="34" wangid="0,1,0,0,0,0,0,0"/>
   <wangtile tileid="35" wangid="0,1,0,0,0,0,0,1"/>
   <wangtile tileid="36" wangid="0,0,0,0,0,1,0,0"/>
   <wangtile tileid="37" wangid="0,0,0,0,0,1,0,1"/>
   <wangtile tileid="38" wangid="0,1,0,0,0,1,0,0"/>
   <wangtile tileid="39" wangid="0,1,0,0,0,1,0,1"/>
   <wangtile tileid="40" wangid="0,0,0,1,0,0,0,0"/>
   <wangtile tileid="41" wangid="0,0,0,1,0,0,0,1"/>
   <wangtile tileid="42" wangid="0,1,0,1,0,0,0,0"/>
   <wangtile tileid="43" wangid="0,1,0,1,0,0,0,1"/>
   <wangtile tileid="44" wangid="0,0,0,1,0,1,0,0"/>
   <wangtile tileid="45" wangid="0,0,0,1,0,1,0,1"/>
   <wangtile tileid="46" wangid="0,1,0,1,0,1,0,0"/>
   <wangtile tileid="47" wangid="0,1,0,1,0,1,0,1"/>
  </wangset>
  <wangset name="water" type="corner" tile="63">
   <wangcolor name="water" color="#4c9ad4" tile="-1" probability="1"/>
   <wangtile tileid="49" wangid="0,0,0,0,0,0,0,1"/>
   <wangtile tileid="50" wangid="0,1,0,0,0,0,0,0"/>
   <wangtile tileid="51" wangid="0,1,0,0,0,0,0,1"/>
   <wangtile tileid="52" wangid="0,0,0,0,0,1,0,0"/>
   <wangtile tileid="53" wangid="0,0,0,0,0,1,0,1"/>
   <wangtile tileid="54" wangid="0,1,0,0,0,1,0,0"/>
   <wangtile tileid="55" wangid="0,1,0,0,0,1,0,1"/>
   <wangtile tileid="56" wangid="0,0,0,1,0,0,0,0"/>
   <wangtile tileid="57" wangid="0,0,0,1,0,0,0,1"/>
   <wangtile tileid="58" wangid="0,1,0,1,0,0,0,0"/>
   <wangtile tileid="59" wangid="0,1,0,1,0,0,0,1"/>
   <wangtile tileid="60" wangid="0,0,0,1,0,1,0,0"/>
   <wangtile tileid="61" wangid="0,0,0,1,0,1,0,1"/>
   <wangtile tileid="62" wangid="0,1,0,1,0,1,0,0"/>
   <wangtile tileid="63" wangid="0,1,0,1,0,1,0,1"/>
  </wangset>
 </wangsets>
</tileset>
