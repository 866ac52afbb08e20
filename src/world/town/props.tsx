<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="props" tilewidth="160" tileheight="116" tilecount="68" columns="0">
 <grid orientation="orthogonal" width="1" height="1"/>
 <tile id="0">
  <image width="48" height="58" source="props/oak.png"/>
  <objectgroup draworder="index">
   <object id="1" x="18" y="47" width="12" height="7"/>
  </objectgroup>
 </tile>
 <tile id="1">
  <image width="48" height="58" source="props/apple-tree.png"/>
  <objectgroup draworder="index">
   <object id="1" x="18" y="47" width="12" height="7"/>
  </objectgroup>
 </tile>
 <tile id="2">
  <image width="48" height="58" source="props/cherry-tree.png"/>
  <objectgroup draworder="index">
   <object id="1" x="18" y="47" width="12" height="7"/>
  </objectgroup>
 </tile>
 <tile id="3">
  <image width="48" height="58" source="props/maple.png"/>
  <objectgroup draworder="index">
   <object id="1" x="18" y="47" width="12" height="7"/>
  </objectgroup>
 </tile>
 <tile id="4">
  <image width="36" height="58" source="props/pine.png"/>
  <objectgroup draworder="index">
   <object id="1" x="12" y="47" width="12" height="7"/>
  </objectgroup>
 </tile>
 <tile id="5">
  <image width="24" height="20" source="props/bush.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="10" width="18" height="7"/>
  </objectgroup>
 </tile>
 <tile id="6">
  <image width="24" height="20" source="props/rose-bush.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="10" width="18" height="7"/>
  </objectgroup>
 </tile>
 <tile id="7">
  <image width="20" height="16" source="props/rock.png"/>
  <objectgroup draworder="index">
   <object id="1" x="2" y="7" width="16" height="7"/>
  </objectgroup>
 </tile>
 <tile id="8">
  <image width="16" height="42" source="props/lamp.png"/>
  <objectgroup draworder="index">
   <object id="1" x="5" y="35" width="6" height="5"/>
  </objectgroup>
 </tile>
 <tile id="9" type="seat">
  <image width="34" height="22" source="props/bench.png"/>
  <objectgroup draworder="index">
   <object id="1" x="1" y="11" width="32" height="8"/>
  </objectgroup>
 </tile>
 <tile id="10">
  <image width="16" height="20" source="props/barrel.png"/>
  <objectgroup draworder="index">
   <object id="1" x="2" y="10" width="12" height="8"/>
  </objectgroup>
 </tile>
 <tile id="11">
  <image width="18" height="20" source="props/crate.png"/>
  <objectgroup draworder="index">
   <object id="1" x="1" y="9" width="15" height="9"/>
  </objectgroup>
 </tile>
 <tile id="12">
  <image width="20" height="26" source="props/planter.png"/>
  <objectgroup draworder="index">
   <object id="1" x="4" y="17" width="12" height="7"/>
  </objectgroup>
 </tile>
 <tile id="13">
  <image width="76" height="66" source="props/fountain.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="29" width="70" height="35">
    <ellipse/>
   </object>
  </objectgroup>
  <animation>
   <frame tileid="13" duration="170"/>
   <frame tileid="14" duration="170"/>
   <frame tileid="15" duration="170"/>
  </animation>
 </tile>
 <tile id="14">
  <image width="76" height="66" source="props/fountain-2.png"/>
 </tile>
 <tile id="15">
  <image width="76" height="66" source="props/fountain-3.png"/>
 </tile>
 <tile id="16">
  <image width="100" height="84" source="props/red-house.png"/>
  <objectgroup draworder="index">
   <object id="1" x="5" y="42" width="84" height="39"/>
  </objectgroup>
 </tile>
 <tile id="17">
  <image width="80" height="84" source="props/blue-house.png"/>
  <objectgroup draworder="index">
   <object id="1" x="5" y="42" width="64" height="39"/>
  </objectgroup>
 </tile>
 <tile id="18">
  <image width="84" height="84" source="props/green-house.png"/>
  <objectgroup draworder="index">
   <object id="1" x="5" y="42" width="68" height="39"/>
  </objectgroup>
 </tile>
 <tile id="19">
  <image width="104" height="84" source="props/bakery.png"/>
  <objectgroup draworder="index">
   <object id="1" x="5" y="42" width="88" height="39"/>
  </objectgroup>
 </tile>
 <tile id="20">
  <image width="80" height="84" source="props/plum-house.png"/>
  <objectgroup draworder="index">
   <object id="1" x="5" y="42" width="64" height="39"/>
  </objectgroup>
 </tile>
 <tile id="21">
  <image width="160" height="114" source="props/hall-of-columns.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="52" width="66" height="60"/>
   <object id="2" x="91" y="52" width="66" height="60"/>
   <object id="3" x="69" y="52" width="22" height="54"/>
  </objectgroup>
 </tile>
 <tile id="22">
  <image width="124" height="108" source="props/duel-house.png"/>
  <objectgroup draworder="index">
   <object id="1" x="10" y="58" width="41" height="48"/>
   <object id="2" x="73" y="58" width="41" height="48"/>
   <object id="3" x="51" y="58" width="22" height="42"/>
  </objectgroup>
 </tile>
 <tile id="23">
  <image width="124" height="102" source="props/arcade.png"/>
  <objectgroup draworder="index">
   <object id="1" x="7" y="48" width="44" height="52"/>
   <object id="2" x="73" y="48" width="44" height="52"/>
   <object id="3" x="51" y="48" width="22" height="46"/>
  </objectgroup>
  <animation>
   <frame tileid="23" duration="500"/>
   <frame tileid="24" duration="500"/>
  </animation>
 </tile>
 <tile id="24">
  <image width="124" height="102" source="props/arcade-2.png"/>
 </tile>
 <tile id="25">
  <image width="52" height="50" source="props/fruit-stall.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="33" width="46" height="14"/>
  </objectgroup>
 </tile>
 <tile id="26">
  <image width="52" height="50" source="props/flower-stall.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="33" width="46" height="14"/>
  </objectgroup>
 </tile>
 <tile id="27">
  <image width="22" height="28" source="props/signpost.png"/>
  <objectgroup draworder="index">
   <object id="1" x="8" y="21" width="7" height="5"/>
  </objectgroup>
 </tile>
 <tile id="28">
  <image width="34" height="44" source="props/well.png"/>
  <objectgroup draworder="index">
   <object id="1" x="4" y="27" width="26" height="14"/>
  </objectgroup>
 </tile>
 <tile id="29">
  <image width="14" height="12" source="props/duck.png"/>
  <animation>
   <frame tileid="29" duration="600"/>
   <frame tileid="30" duration="600"/>
  </animation>
 </tile>
 <tile id="30">
  <image width="14" height="12" source="props/duck-2.png"/>
 </tile>
 <tile id="31">
  <image width="16" height="14" source="props/cat.png"/>
  <animation>
   <frame tileid="31" duration="700"/>
   <frame tileid="32" duration="700"/>
  </animation>
 </tile>
 <tile id="32">
  <image width="16" height="14" source="props/cat-2.png"/>
 </tile>
 <tile id="33">
  <image width="14" height="20" source="props/reeds.png"/>
 </tile>
 <tile id="34">
  <image width="92" height="116" source="props/windmill.png"/>
  <objectgroup draworder="index">
   <object id="1" x="22" y="86" width="48" height="27"/>
  </objectgroup>
  <animation>
   <frame tileid="34" duration="320"/>
   <frame tileid="35" duration="320"/>
   <frame tileid="36" duration="320"/>
   <frame tileid="37" duration="320"/>
  </animation>
 </tile>
 <tile id="35">
  <image width="92" height="116" source="props/windmill-2.png"/>
 </tile>
 <tile id="36">
  <image width="92" height="116" source="props/windmill-3.png"/>
 </tile>
 <tile id="37">
  <image width="92" height="116" source="props/windmill-4.png"/>
 </tile>
 <tile id="38">
  <image width="152" height="96" source="props/mosaic.png"/>
 </tile>
 <tile id="39">
  <image width="124" height="26" source="props/bunting.png"/>
  <animation>
   <frame tileid="39" duration="560"/>
   <frame tileid="40" duration="560"/>
  </animation>
 </tile>
 <tile id="40">
  <image width="124" height="26" source="props/bunting-2.png"/>
 </tile>
 <tile id="41">
  <image width="16" height="58" source="props/column.png"/>
  <objectgroup draworder="index">
   <object id="1" x="2" y="48" width="12" height="8"/>
  </objectgroup>
 </tile>
 <tile id="42">
  <image width="16" height="28" source="props/brazier.png"/>
  <objectgroup draworder="index">
   <object id="1" x="4" y="20" width="8" height="6"/>
  </objectgroup>
  <animation>
   <frame tileid="42" duration="220"/>
   <frame tileid="43" duration="220"/>
  </animation>
 </tile>
 <tile id="43">
  <image width="16" height="28" source="props/brazier-2.png"/>
 </tile>
 <tile id="44">
  <image width="13" height="28" source="props/blue-banner.png"/>
 </tile>
 <tile id="45">
  <image width="13" height="28" source="props/red-banner.png"/>
 </tile>
 <tile id="46">
  <image width="26" height="24" source="props/crest.png"/>
 </tile>
 <tile id="47">
  <image width="9" height="12" source="props/lantern.png"/>
 </tile>
 <tile id="48">
  <image width="18" height="26" source="props/window.png"/>
 </tile>
 <tile id="49">
  <image width="22" height="32" source="props/dummy.png"/>
  <objectgroup draworder="index">
   <object id="1" x="6" y="24" width="11" height="6"/>
  </objectgroup>
 </tile>
 <tile id="50">
  <image width="34" height="32" source="props/sword-rack.png"/>
  <objectgroup draworder="index">
   <object id="1" x="2" y="22" width="30" height="8"/>
  </objectgroup>
 </tile>
 <tile id="51">
  <image width="22" height="38" source="props/red-cabinet.png"/>
  <objectgroup draworder="index">
   <object id="1" x="1" y="24" width="20" height="12"/>
  </objectgroup>
  <animation>
   <frame tileid="51" duration="623"/>
   <frame tileid="52" duration="623"/>
  </animation>
 </tile>
 <tile id="52">
  <image width="22" height="38" source="props/red-cabinet-2.png"/>
 </tile>
 <tile id="53">
  <image width="22" height="38" source="props/teal-cabinet.png"/>
  <objectgroup draworder="index">
   <object id="1" x="1" y="24" width="20" height="12"/>
  </objectgroup>
  <animation>
   <frame tileid="53" duration="595"/>
   <frame tileid="54" duration="595"/>
  </animation>
 </tile>
 <tile id="54">
  <image width="22" height="38" source="props/teal-cabinet-2.png"/>
 </tile>
 <tile id="55">
  <image width="22" height="38" source="props/blue-cabinet.png"/>
  <objectgroup draworder="index">
   <object id="1" x="1" y="24" width="20" height="12"/>
  </objectgroup>
  <animation>
   <frame tileid="55" duration="606"/>
   <frame tileid="56" duration="606"/>
  </animation>
 </tile>
 <tile id="56">
  <image width="22" height="38" source="props/blue-cabinet-2.png"/>
 </tile>
 <tile id="57">
  <image width="70" height="16" source="props/neon-sign.png"/>
 </tile>
 <tile id="58">
  <image width="112" height="64" source="props/ring.png"/>
 </tile>
 <tile id="59">
  <properties>
   <property name="game" value="easel"/>
   <property name="line" value="Draw and guess"/>
  </properties>
  <image width="55" height="47" source="props/easel.png"/>
 </tile>
 <tile id="60" type="wins">
  <image width="74" height="63" source="props/wins-board.png"/>
 </tile>
 <tile id="61">
  <image width="41" height="11" source="props/football-sign.png"/>
 </tile>
 <tile id="62">
  <image width="100" height="62" source="props/bandstand-deck.png"/>
 </tile>
 <tile id="63">
  <image width="100" height="66" source="props/bandstand.png"/>
  <objectgroup draworder="index">
   <object id="1" x="1" y="40" width="8" height="24"/>
   <object id="2" x="91" y="40" width="8" height="24"/>
   <object id="3" x="6" y="24" width="14" height="32"/>
   <object id="4" x="80" y="24" width="14" height="32"/>
   <object id="5" x="18" y="10" width="64" height="37"/>
  </objectgroup>
 </tile>
 <tile id="64">
  <image width="80" height="52" source="props/red-rug.png"/>
 </tile>
 <tile id="65">
  <image width="80" height="52" source="props/teal-rug.png"/>
 </tile>
 <tile id="66">
  <image width="28" height="26" source="props/tea-table.png"/>
  <objectgroup draworder="index">
   <object id="1" x="3" y="14" width="22" height="9"/>
  </objectgroup>
 </tile>
 <tile id="67" type="seat">
  <image width="14" height="13" source="props/stool.png"/>
 </tile>
</tileset>
