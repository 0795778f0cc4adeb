defaults: [qmix, _self_]
name: vdn
