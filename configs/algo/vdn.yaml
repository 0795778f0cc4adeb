defaults: [qmix, _self_]
name: vdn
mixer: vdn
