package opt

var passes = []Pass{}
