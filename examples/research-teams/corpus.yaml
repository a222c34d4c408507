# The wiki of Ombrelune Works. All of it is fiction.
# The archived pages are decoys: short and to the point, so that a keyword search ranks them first.
active:
  product-pelorus: >-
    Pelorus is the tide gauge that harbours rent by the season. Since the spring reorganisation, Pelorus is
    run by Team Basalt. Its pressure sensor is supplied by Korvane, with no second source.
  product-quillon: >-
    Quillon is a pen plotter for sea charts. Quillon is run by Team Cobalt, which took over its backlog last
    year. Its motors are supplied by Drexmoor, under a contract that ends in the autumn.
  product-sorrel: >-
    Sorrel is a soil probe for vineyards. Sorrel is run by Team Flint, together with its phone app. Its
    battery is supplied by Korvane, which has twice delivered late.
  product-tamarack: >-
    Tamarack is a frost alarm for orchards, and the newest product. Tamarack is run by Team Gneiss. Its radio
    is supplied by Ullswick.
  team-basalt: >-
    Team Basalt makes instruments that stay under water. It is led by @heron, and has a budget of 840 credits
    for this year.
  team-cobalt: >-
    Team Cobalt makes machines with moving parts. It is led by @marten, and has a budget of 610 credits for
    this year.
  team-flint: >-
    Team Flint makes sensors for farms and keeps the test field. It is led by @pipit, and has a budget of 470
    credits for this year.
  team-gneiss: >-
    Team Gneiss tries out new ideas. It is led by @stoat, and has a budget of 290 credits for this year.
  person-heron: >-
    @heron is an acoustics engineer who joined from the repair shop, and works from the Saltmere office.
  person-marten: >-
    @marten is a mechanical engineer who moved to be near the workshop, and works from the Windlecombe office.
  person-pipit: >-
    @pipit is an agronomist who spends each harvest with customers, and works from the Harrowfen office.
  person-stoat: >-
    @stoat is a radio engineer, and works from the Saltmere office.
  supplier-korvane: >-
    Korvane makes sensors and batteries. It is based in Eastmarrow, where it has its only factory.
  supplier-drexmoor: >-
    Drexmoor makes stepper motors and gears. After a merger it is based in Thornquay.
  supplier-ullswick: >-
    Ullswick makes radio modules, and is based in Pellbridge.
archived:
  old-product-pelorus: Pelorus is run by Team Jasper.
  old-product-sorrel: Sorrel is supplied by Ullswick.
  old-team-jasper: Team Jasper is led by @vole, and has a budget of 150 credits.
  old-team-cobalt: Team Cobalt is led by @vole.
  old-team-flint: Team Flint has a budget of 320 credits.
  old-person-vole: "@vole works from the Gullhaven office."
  old-person-pipit: "@pipit works from the Gullhaven office."
  old-supplier-drexmoor: Drexmoor is based in Gullhaven.
  old-launch-pelorus: Pelorus was first built by Team Marl.
