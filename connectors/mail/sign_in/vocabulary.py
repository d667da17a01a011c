"""The words that tell a sign-in secret from a look-alike.

The languages are English, Portuguese, Spanish, German, French, Japanese and Chinese.
Phrases are separated by commas or line breaks. `{a|b}` offers a choice, which may be empty, and `*` lets
a word go on at that end. Case, accents and punctuation do not matter. Chinese is written in simplified
characters, and its traditional spelling is derived. Where phrases overlap, the first and longest wins.
After a change here, run `make fit-sign-in`.
"""

from connectors.mail.sign_in.meanings import (
    ACCOUNT,
    ACTION,
    ALERT,
    CODE,
    CONFIRM,
    DISCUSSION,
    ENTER,
    FAULT,
    KEEP_PRIVATE,
    LIKELY_CODE,
    LONG_LIVED,
    MARKER,
    NEVER_ASKED,
    NOT_YOU,
    OPEN,
    OTHER_CONTENT,
    OTHER_LABEL,
    OTHER_LINK,
    OTHER_PURPOSE,
    OTHER_THING,
    OTHER_USE,
    PASSWORD,
    PAYMENT,
    PERSONAL,
    RECOVERY,
    RENEW,
    REPORT,
    REQUESTED,
    SCREEN,
    SECRET,
    SHORT_LIVED,
    SIGN_IN,
    SINGLE_USE,
    TO_SIGN_IN,
)

_PT_YOUR = "{|a |o }{|sua |seu |tua |teu |minha |meu |de |da |do }"
_ES_YOUR = "{|tu |su |mi |la |el |de |de la |de tu |de su }"
_DE_YOUR = "{|ihr |ihre |ihren |dein |deine |deinen |mein |meine |das |die }"
_FR_YOUR = "{|votre |ton |ta |mon |le |l'|de |du |de votre |d'|de l'}"

PHRASES = {
    SECRET: """
        {verification|verify|authentication|auth|authenticator|security|login|log in|logon|sign in|signin|sign on|
            one time|onetime|single use|2fa|mfa|two factor|two step|2 step|reset|validation|temporary|guard|
            identification|sign up|signup|account activation|temporary access|one time access|account access|device|
            secure access|one off}
            {code|passcode|pin}
        {verification|one time|authentication|login|security|reset} {token|key}
        {verification|security|login|authentication} number
        {login|sign in} phrase
        one time pass code, otp, totp, otp code
        {codigo|pin} {de |}{verificacao|seguranca|autenticacao|validacao|login|uso unico|redefinicao|inicio de sessao}
        codigo {temporario|unico|para entrar|sms}
        {token|chave} de {seguranca|verificacao|validacao}, codigo de utilizacao unica
        {codigo|clave|pin} de {verificacion|seguridad|autenticacion|validacion|inicio de sesion|un solo uso|firma}
        codigo {temporal|para iniciar sesion|de restablecimiento|de ingreso}, clave dinamica
        {verifizierungs|verifikations|sicherheits|anmelde|einmal|authentifizierungs|login|freigabe|pruf|
            uberprufungs|validierungs|identifizierungs}{| }{code|codes|pin}
        einmalige{|r|n} code, {m|sms|e|push|email|mobile|chip}tan
        {die|ihre|deine|diese|folgende|sms|mobile} tan, transaktionsnummer tan
        {code|nip|pin} {de verification|de securite|de connexion|d'authentification|de validation|a usage unique|
            temporaire|de reinitialisation|d'identification|unique|de controle}
        {認証|認証用|検証|セキュリティ|セキュリティー|ログイン|ログイン用|サインイン|ワンタイム|本人確認|再設定|
            二段階認証}{コード|番号|キー}
        ワンタイム{パスコード|パス}
        {验证|校验|动态|安全|登录|登入|登陆|认证|动态验证|登录验证|登入验证|身份验证|身分验证|邮箱验证|一次性|
            重置}{码|代码}
        动态{密码|口令}, 一次性口令
        {second|2nd} factor {code|is}, safekey, {codigo|pin} de login, {ihre|deine} {einmal|tan} nummer, 通行码
    """,
    SECRET | PASSWORD: """
        {temporary|temp|initial|provisional|generated|starter|default|first time|login|account|app|one off|interim}
            {password|pass|passphrase}
        {reset|set|changed} {your|the} password to, 密码{|已}{重置|重设|设置}为
        {senha|palavra passe} {temporaria|provisoria|inicial|de primeiro acesso}
        {contrasena|clave} {temporal|provisional|provisoria|inicial|transitoria}, clave de acceso {temporal|provisional}
        {temporare|vorlaufige|vorubergehende|initiale}{s|n|} {passwort|kennwort}
        {start|initial|erst|ubergangs}{| }{passwort|kennwort}
        mot de passe {temporaire|provisoire|initial}
        {仮|初期|一時|一時的な|仮の|臨時|ログイン}パスワード, {临时|初始|暂时|默认|预设|登录|登入|临时登录}密码
    """,
    SECRET | CODE | PASSWORD: """
        one time password, {senha|palavra passe} de {uso unico|utilizacao unica}, contrasena de un solo uso
        einmal{| }{passwort|kennwort}, mot de passe a usage unique, ワンタイムパスワード, {一次性|单次}密码
    """,
    SECRET | RECOVERY: """
        {recovery|backup|back up|emergency|scratch} {code|codes|key|keys}, recovery phrase
        {one time|single use} codes, account recovery {code|codes|key}
        {codigo|codigos|chave} de {recuperacao|backup|emergencia}, codigos {de reserva|reserva|alternativos}
        {codigo|codigos|clave} de {recuperacion|respaldo}, codigos de {seguridad|seguranca|verificacion}
        {wiederherstellungs|backup|ersatz|notfall|sicherungs}{| }{code|codes|schlussel}
        {code|codes|cle|cles} de {recuperation|secours|sauvegarde}
        {リカバリー|リカバリ|バックアップ|回復|復旧|復元|予備|復旧用|緊急用}{コード|キー}
        {恢复|备用|备份|复原|救援|应急|备用验证|备援}{码|代码|密钥}
        rescue {key|code|codes}
    """,
    CODE: """
        code, codes, *code, passcode, pass code, pin, pin code, pin number, token, tan, digits, digit number
        codigo, codigos, chave, clave, nip, zahlenfolge, folgende zahl, digitos, ziffern, zahlencode, geheimzahl, chiffres
        {numeros|numero} {abaixo|a seguir}, siguiente numero, {number|numbers} below, {the|this|following} number, 数字
        {下記|以下|次}の番号, コード, 暗証番号, パスコード, 桁の{数字|番号}, 代码, 码, 位数字, 口令
        characters, figures, algarismos, numeros, cifras, caracteres, zahl, zeichenfolge, stellige*, zeichen, *pin
        桁, 文字列, 合言葉, 位数, 字符
        jeton, suite que voici, passcodes
    """,
    CODE | LIKELY_CODE: """
        {confirmation|access|authorization|authorisation|approval|activation|secure|secret|unlock} {code|pin}
        codigo de {confirmacao|acesso|autorizacao|ativacao|activacao|confirmacion|acceso|autorizacion|activacion}
        clave de {confirmacion|autorizacion}
        {bestatigungs|zugangs|zugriffs|aktivierungs|autorisierungs|freischalt}{| }code
        code {de confirmation|d'acces|d'autorisation|d'activation|secret|confidentiel}
        {確認|確認用|アクセス|承認}{コード|番号}, {确认|授权|激活|启用|存取}{码|代码}
    """,
    PASSWORD: """
        password, passphrase, pwd, senha, palavra passe, contrasena, clave, clave de acceso
        passwort, kennwort, mot de passe, mdp, パスワード, 密码
        passwords, *passwort, *kennwort, {passworts|passwortes|kennworts}, senhas, contrasenas, mots de passe
        pw, 口令
    """,
    ACTION: f"""
        {{reset|resetting|recover|set|set up|create|choose|pick}} {{|your |my |the |a |a new |new |your new }}password
        password {{reset|recovery|assistance|setup}}, {{forgot|forgotten}} {{|your }}password, reset link
        {{verify|confirm|validate|activate|verifying|confirming}} {{|your |my |this |the |your new |new }}
            {{email|e mail|account|identity|device|login|sign in|log in|signup|sign up|registration}}
        {{verify|confirm}} {{|that }}{{it's|it is|this is|it was}} {{|really }}{{you|me}}
        {{it's|it was|this was|this is|that's|that was}} me
        {{email|e mail|account|identity|device|login|sign in|address}} {{verification|activation}}
        {{email|e mail|account|login}} confirmation
        {{magic|login|log in|sign in|signin|verification|activation|one time|single use|secure login}} link
        link to {{log in|sign in|login}}, passwordless, {{without a|no}} password
        {{approve|authorize|authorise|trust|allow}} {{|this |the |your |new |a new |the new }}
            {{device|login|sign in|log in|browser}}
        {{finish|complete|continue}} {{|your |the }}
            {{signing in|logging in|sign in|login|log in|signing up|sign up|signup|registration}}
        {{unlock|recover}} {{|your |my }}account, {{trying|attempting|attempt|request}} to {{sign in|log in}}
        {{confirm|authorize|authorise|approve|verify|authenticate}} {{|this |the |your |a }}{{|online |card }}
            {{payment|transfer|transaction|purchase|withdrawal|payee}}, 3d secure
        new payee
        confirm {{|that }}this {{is your|email|address}}, {{confirm|verify}} {{your|this}} address
        {{lost|forgot}} your password, approve the sign in
        {{redefinir|redefina|redefinicao|recuperar|recupere|recuperacao|repor|reposicao|definir|defina|criar|crie|
            cadastrar|cadastre|escolher|escolha}} {_PT_YOUR}{{|nova |uma nova }}{{senha|palavra passe}}
        esqueceu {_PT_YOUR}senha
        {{confirmar|confirme|confirma|confirmacao|verificar|verifique|verificacao|validar|valide|ativar|ative|ativacao}}
            {_PT_YOUR}{{email|e mail|endereco de e mail|conta|identidade|cadastro|dispositivo|acesso|login}}
        {{link|ligacao}} {{magico|de acesso|de login|para entrar|de verificacao|de ativacao}}, sem senha
        {{autorizar|autorize|aprovar|aprove}} {{|o |este |novo |o novo }}{{dispositivo|acesso|aparelho|login}}
        {{confirmar|confirme|autorizar|autorize|validar}} {{|a |o |sua |a sua |esta |seu }}
            {{operacao|transacao|transferencia|pagamento|compra|pix}}, confirm{{e|ar}} que e voce
        {{concluir|finalizar}} {{|a |o |sua |seu |a sua }}{{operacao|transacao|transferencia|pix|cadastro|login}}
        {{libere|liberar}} {{|o |este }}{{acesso|dispositivo|aparelho}}, {{sou|fui}} eu, {{soy|fui|he sido}} yo
        {{validar|confirmar|liberar}} {{|o }}seu acesso
        {{restablecer|restablece|restablezca|restablecimiento|reestablecer|recuperar|recupera|recuperacion|crear|
            crea|elegir|elige|establecer|establece}} {_ES_YOUR}{{|nueva |una nueva }}{{contrasena|clave}}
        {{olvidaste|olvidado|olvido}} {_ES_YOUR}contrasena
        {{confirmar|confirma|confirme|confirmacion|verificar|verifica|verifique|verificacion|validar|valida|activar|
            activa|active|activacion}} {_ES_YOUR}{{correo|email|e mail|direccion de correo|cuenta|identidad|
            dispositivo|inicio de sesion|registro}}
        {{enlace|link}} {{magico|de acceso|de inicio de sesion|para iniciar sesion|de verificacion|de activacion|
            para entrar|para acceder}}, sin contrasena, {{confirma|confirmar|verificar|verifica}} que eres tu
        {{autorizar|autoriza|aprobar|aprueba}} {{|el |este |nuevo |el nuevo }}{{dispositivo|acceso|inicio de sesion}}
        {{confirmar|confirma|autorizar|autoriza|autorice|firmar|validar}} {{|la |el |tu |su |esta }}
            {{operacion|transaccion|transferencia|pago|compra}}
        {{completar|finalizar}} {{|la |el |tu |su }}{{operacion|transaccion|transferencia|registro|inicio de sesion}}
        {{passwort|kennwort}} {{|jetzt |neu }}{{zurucksetzen|zuruckzusetzen|zuruck|vergessen|festlegen|festzulegen|
            vergeben|wiederherstellen|erstellen|setzen|wahlen|reset}}, {{passwort|kennwort}}{{| }}zurucksetzung
        zurucksetz{{en|ung}} {{des|ihres|deines}} {{passwort|kennwort}}*
        {{e mail|email|e mail adresse|mailadresse|adresse|konto|identitat|gerat|anmeldung|registrierung|login}}
            {{|jetzt |zu }}{{bestatigen|verifizieren|aktivieren|freigeben|freischalten|autorisieren|genehmigen|zulassen}}
        {{bestatige|bestatigen sie|verifiziere|verifizieren sie|aktiviere|aktivieren sie}} {{|bitte }}{_DE_YOUR}
            {{e mail|email|konto|identitat|anmeldung|registrierung}}
        bestatigung {{ihrer|deiner|der}} {{e mail|identitat|anmeldung|registrierung}}, ohne passwort
        {{anmelde|login|bestatigungs|aktivierungs|verifizierungs|einmal}}{{| }}link, link {{zur anmeldung|zum anmelden}}
        {{zahlung|uberweisung|transaktion|auftrag}} {{|zu }}{{freigeben|freizugeben|bestatigen|autorisieren}}
        freigabe {{ihrer|der|deiner}} {{zahlung|uberweisung|transaktion}}
        anmeldung {{abschließen|abzuschließen|abschliessen}}
        kartenzahlung {{bestatigen|freigeben}}, {{das|ja}} {{war|bin}} ich
        {{setze|setzen sie|vergib|vergeben sie|wahle|wahlen sie}} {{|jetzt |bitte |hier }}{{dein|ihr|
            ein neues}} {{passwort|kennwort}}
        {{reinitialiser|reinitialisez|reinitialise|reinitialisation|recuperer|recuperation|choisir|choisissez|creer|
            creez|definir|definissez}} {_FR_YOUR}{{|nouveau |un nouveau }}mot de passe, mot de passe oublie
        {{confirmer|confirmez|confirme|confirmation|verifier|verifiez|verification|valider|validez|validation|activer|
            activez|activation}} {_FR_YOUR}{{adresse|e mail|email|courriel|compte|identite|appareil|connexion|
            inscription}}
        lien {{magique|de connexion|d'activation|de verification|de reinitialisation|de validation}}, sans mot de passe
        {{autoriser|autorisez|approuver|approuvez}} {{|cet |cette |l'|la |le nouvel |ce nouvel }}{{appareil|connexion}}
        {{confirmer|confirmez|valider|validez|autoriser|authentifier}} {{|le |l'|votre |ce |cet |cette |la }}
            {{paiement|virement|operation|achat|transaction}}, qu'il s'agit bien de vous
        c'est {{|bien }}moi, {{finaliser|terminer}} {{|votre |la |l'|ton }}{{connexion|inscription|virement|operation}}
        パスワード{{|の|を}}{{再設定|リセット|再発行|設定|再登録|初期化}}, パスワードをお忘れ
        {{メールアドレス|メール|アカウント|デバイス|端末|ログイン|サインイン}}{{|の|を}}{{確認|認証|承認|有効化|
            有効に|許可}}
        本人{{|様}}確認, 本人認証, 本登録, 仮登録, マジックリンク, {{ログイン|サインイン|認証|確認}}{{|用}}リンク
        {{ログイン|認証|確認}}用
        {{ログイン|登録|サインイン|認証}}{{|手続き}}を完了, {{取引|振込|送金|決済}}{{の|を}}{{承認|認証}}
        {{重置|重设|找回|设置|设定|重新设置|重新设定}}{{|您的|你的|新|登录|账户|账号}}密码
        密码{{重置|重设|找回}}, 忘记密码
        {{验证|确认|激活|启用|认证}}{{|您的|你的|我的|此|新}}{{邮箱|电子邮件|电子邮箱|电子信箱|信箱|邮件地址|
            账户|账号|身份|身分|设备|装置|登录|登入}}
        {{邮箱|电子邮件|信箱|账户|账号|身份|身分|设备|装置|登录|登入}}{{验证|激活|确认|认证}}
        {{登录|登入|验证|激活|魔法|重置}}{{链接|连结}}
        {{批准|授权|允许|核准}}{{|此|该|新|这台|本次}}{{设备|装置|登录|登入}}
        完成{{登录|登入|注册|验证}}, {{免密|一键}}{{登录|登入}}, 确认{{交易|转账|付款|支付}}
        无需密码, 绑定{{邮箱|信箱}}, {{邮箱|信箱}}绑定
    """,
    SIGN_IN: """
        {sign|log|signing|logging|signed|logged} {|you |me }{in|on|into}, signin, login, logon, username
        user name, user id
        {access|get into|get back into} {your|my} account, {two|2|multi} {factor|step}, 2fa, mfa, credentials
        new {device|computer|browser}, change {|your |my }password
        secure link, access your {dashboard|workspace|portal}, {create|created|creating} {an|your} account, signing up
        authenticator, let you in, you're in, you are in
        entrar, acessar, aceder, iniciar sessao, inicio de sessao, usuario, utilizador, duas etapas, dois fatores
        novo dispositivo, {iniciar|inicia|inicie|inicio de} sesion, acceder, ingresar, dos pasos, nuevo dispositivo
        cambiar {|la |tu }contrasena, novo aparelho
        accede, acceda, acesse, aceda, entra en, entre na
        anmeld*, einloggen, benutzername, zugangsdaten, zwei faktor, neue{s|n|m} gerat
        connexion, connecter, connectez, identifiant, identifiants, deux {facteurs|etapes}, nouvel appareil
        ログイン, サインイン, ユーザー名, {二|2|２}{段階|要素}, 新しい{デバイス|端末}
        登录, 登入, 登陆, 用户名, 使用者名称, 两步, 双重, 新{设备|装置}
        logged {on|in}, signed on, logins, sign ins, {get|gets|got|getting|let|lets} {|you |me |it |us }{|back }{in|into}
        into your account, locked out, unlock*, session, second {factor|step}, be in, straight in, your profile
        sessao, entra, entre com, entrou, logar, logad*, segundo fator, desbloque*, destrav*, bloquead*, primeiro acesso
        sesion, ingreso, entres, entras, segundo factor, identificar*, identificacion, {estas|estaras} dentro
        eingeloggt, angemeldet, logg*, {melde|meldest du} dich, melden sie sich, entsperr*, {|aus}gesperrt, *anmeldung
        zweite{|r|n} {faktor|schritt}, {bist du|sind sie} drin, *login
        connect{e|ee|es|ez vous|ent}, se connecter, reconnect*, debloq*, bloque, second facteur, identifie, identifier
        入れます, 入れません, で入って, ロックを, ロック解除, 要素認証, 段階認証, マイページ
        登进, 进入{|你的|您的}{账户|账号}, 解锁, 锁定, 锁了, 二次验证, 双因素, 登上
    """,
    SIGN_IN | PASSWORD: """
        new password, nova senha, nova palavra passe, nueva {contrasena|clave}, neue{s|n} {passwort|kennwort}
        nouveau mot de passe, 新しいパスワード, 新パスワード, 新密码
    """,
    SIGN_IN | TO_SIGN_IN: """
        to {sign|log} {|you |back }{in|into|on}, to login, to access your account
        to {complete|finish} {this|the|your} {|online |card }{payment|transfer|transaction}
        para {entrar|acessar|aceder|fazer login|iniciar sessao|iniciar sesion|acceder|ingresar}
        {zur|fur die|fur ihre|fur deine} anmeldung, zum {anmelden|einloggen|login}, anzumelden, einzuloggen
        {fur die|fur ihre|fur diese} {zahlung|uberweisung|transaktion}, {sich|dich} {|jetzt }{anmelden|einloggen}
        pour {vous|te} connecter, pour acceder a {votre|ton} {compte|espace}
        pour vous {identifier|authentifier}
        ログインする, ログインでき, サインインする, ログイン画面, {即可|以|用于|进行}{登录|登入}
        {to|for} {get|getting|logging|signing} {|you |back }{in|into|on}, to get {|back }to your account
        {sign|log|let} you in
        {signs|logs|lets|gets} you {|straight |back |logged |signed }{in|into}, {be|you're|you are} {signed|logged} in
        {prove|sure} {it's|it is} you, to {access|open|unlock|reach} {your|the} {|online }account
        to {authenticate|continue}
        para {concluir|completar|continuar|finalizar} {|o |a |seu |su |tu |el }{acesso|acceso|ingreso|entrada|autenticacao}
        para {iniciares sessao|logar|voltar a entrar|volver a entrar|identificarse|identificarte|autenticarse}
        {accede|acceda|entra|entre} {a|en} {tu|su} {panel|cuenta}, {abre|inicia} tu sesion
        {bist du|sind sie} {angemeldet|eingeloggt}, in {dein|ihr} konto, {meldet|loggt} {dich|sie}, fur den login
        pour {ouvrir|reouvrir} {|ta |votre |une }session, vous etes connecte*, {vous|te} connecte
        pour {la|votre} connexion
        ログインに{は|必要}, ログインが完了, ログインを{続|終}, 用于登录, 用来登录, 本次登录, 直接登录
        {complete|finish} your {sign on|logon}, para se {conectar|logar}, para conectarte
    """,
    CONFIRM: """
        verif*, confirm, authenticat*, authori{ze|se}, approve, your approval, activate, validate, identity
        it's {|really }you, security check, validacao, validacion, comprobar, sicherheits{abfrage|prufung|uberprufung}
        allow, confirming, activating, permitir, permita, libere, liberar, autorize, autoriza, valide, valida
        ative, activa
        confirmar, confirme, confirma, validar, autorizar, autentica*, ativar, activar, aprovar, aprobar, identidad*
        bestatige, bestatigen, freigabe, freigeben, freizugeben, aktivieren, authentifi*, identitat
        freischalten, freizuschalten, zulassen, genehmigen, autorisieren
        confirmer, confirmez, valider, validez, autoriser, autorisez, activer, approuver, identite
        activez, j'active, je confirme, je valide, approuvez
        認証, 承認, 有効化, 验证, 激活, 授权, 批准, 认证
        核准, 手続きを続, セキュリティ確認
        有効に, 许可, 允许, 启用
        approval, approving, authorizing, authorising, autoriz*, aprove, aprueba, apruebe, firmar, firme, assinar, frei
        bestatig*, legitimier*, genehmig*, confirmant, validant, 確かめ, 確認のため, 验身, 核验, 放行
        apruebalo, confirmalo, firmelo, prouvez, prove, signer, a signer
    """,
    ENTER: """
        enter, entering, type, input, use, paste, copy, key in, supply, submit, provide
        digite, insira, informe, introduza, utilize, inserir, digitar, cole
        introduce, introduzca, ingresa, ingrese, escribe, escriba, usa, utiliza, utilice, teclea, digita
        geben sie, gib, eingeben, verwende, verwenden, nutze, nutzen
        saisissez, saisir, saisis, entrez, tapez, utilisez, renseignez, indiquez, copiez
        入力, 输入, 填写, 填入, 使用
        typing, typed, entered, {put|pop|punch|tap} {it|this|that|them|these} {in|into}, fill in, when {asked|prompted}
        {asking|asks|waiting} for, mete, coloque, coloca, preencha, escreva, escreve, insere, introduz, introduzir, copie
        informar, pon, ponga, poner, marca, teclee, introducir, introducelo, ingresalo, escribelo, copia, copialo, pega
        tipp, tippe, tippen, eintippen, eintragen, tragen sie, trag, trage, eingabe*, einzugeben, eingegeben, kopier*
        tape, taper, saisie, saisissant, renseigner, renseigne, reporter, recopi*, collez, mets
        打ち込, 入れて, 入れる, 入れれば, 貼り付, 填, 键入, 粘贴, 贴上
        tecle, ingresando, introduciendo, digitando, informando, entrant, tapant, 输一下
    """,
    OPEN: """
        click*, tap, link, button, url, clique, clicar, toque, botao, ligacao, clic, pulsa, pulse, enlace, boton
        klick*, schaltflache, cliquez, cliquer, lien, bouton
        クリック, タップ, リンク, ボタン, 点击, 点选, 单击, 链接, 连结, 按钮
    """,
    KEEP_PRIVATE: """
        {do not|don't|never|not to|not} {share|forward|disclose|give|tell|reveal|read}, ask {|you }for {it|this code}
        {with|to} anyone, keep {it|this|them|this code|these} {secret|private|safe|confidential|to yourself}
        never {call|phone|contact}, keep it to yourself, for your eyes only
        {nao|nunca} {|o |a }{compartilhe|partilhe|informe|divulgue|repasse|encaminhe|forneca}, {com|a} ninguem
        {no|nunca} {|lo |la }{compartas|comparta|reenvies|reveles|facilites|facilite}, {con|a} nadie
        {nicht|niemals|nie} weiter*, niemandem, an niemanden, an dritte, niemals
        ne {|le |la |les }{partagez|communiquez|transmettez|divulguez|transferez}, {a|avec} personne
        第三者, 他人, 誰にも, 教えない, 共有しない, {勿|不要|不得}{泄露|泄漏|告诉|告知|分享|转发|透露|将|向|提供}, 任何人
        nobody, no one, anyone, anybody, to yourself, {just|only} for you, you alone, scam*, somewhere safe, safe place
        ninguem, nao {passe|conte|mostre}, lugar seguro, local seguro, nadie, no {|la |lo }{comunique|dicte|dictes|des}
        niemand, keinem, sicher auf*, nur fur {sie|dich}, aucun conseiller, {gardez|garde} le pour, lieu sur, confidentiel
        見せない, 伝えない, 転送しない, 安全な場所, 大切に保管, 别给, 别告诉, 别人, 骗子, 保密, 妥善保
    """,
    NEVER_ASKED: """
        {never|will ever|will not|won't} {ask|asks|request}
        {nunca|jamais} {|te |le |lhe }{pediremos|pedimos|solicitaremos|solicitamos}
        fragen {|sie |dich }{nie|niemals}, {nie|niemals} nach, {demanderons|demandera|demandons} jamais, 不会{向|要求|索}
    """,
    SHORT_LIVED: """
        {expire|expires|expiring} {in|after|within}, will expire, {valid|good|active|works} {for|only}, minutes, mins
        {code|link|it|this} expires, stops working
        {one|1|an|2|24} {hour|hours}, {uma|una|1|2|24} {hora|horas}, {une|1|2|24} {heure|heures}
        within {3|4|6|12|48} hours, vence en
        expira*, caduca*, {valido|valida|vale} {por|durante}, minutos
        minuten, {stunde|stunden} {|lang }gultig, verfallt, link {gilt|ist}
        {expire|expirera} dans, {valable|valide} {pendant|pour|durant}, est valable
        有効期限, 有効時間, 分間, 分以内, 時間以内, 時間有効
        分钟, 小时内, 有效期, 失效
        minute, min, half an hour, quarter of an hour, the hour, lapses, times out, meia hora, media hora, viertelstunde
        halbe{|n} stunde, quart d'heure, demi heure, 分で, 分を過, 作废, 过期
    """,
    SHORT_LIVED | SINGLE_USE: """
        {used|use|works|work|usable|valid} {|only |it }once, only once, single use, one time use
        uma {|unica |so }vez, uso unico, {una|una sola|solo una} vez, un solo uso, nur {einmal|einmalig}
        une seule fois, usage unique, {一|1}{度|回}{のみ|限り|だけ}, 使用一次, 一次有效
        once each, one use, one go, once only, each {|one |code }works, so serve, solo sirve, une fois, je einmal
        genau einmal, 各1回, 今回に限, 仅限一次, 只能用一次
    """,
    ACCOUNT: """
        e mail, email, email address, e mail address, your address, new address, identity, device, browser, computer
        account, registration, sign up, signup, ip address, access, attempt, ownership
        conta, endereco de e mail, identidade, dispositivo, aparelho, cadastro, registo, acesso, tentativa
        cuenta, correo, identidad, equipo, registro, acceso, intento
        konto, *konto, e mail adresse, identitat, gerat, registrierung, zugang, zugriff
        compte, adresse {e mail|email|mail|electronique}, courriel, identite, appareil, inscription, acces, tentative
        メールアドレス, アカウント, 端末, デバイス, 登録, 本人, 邮箱, 信箱, 电子邮件, 账户, 账号, 设备, 装置, 身份, 注册
        accounts, phone, laptop, tablet, machine, console, celular, telemovel, computador, notebook, movil, portatil
        ordenador, computadora, tableta, handy, rechner, smartphone, ordinateur, portable, tablette
        スマートフォン, スマホ, パソコン, タブレット, 手机, 电脑, 平板
    """,
    RENEW: """
        reset*, forgot*, lost, recover*, restore, redefin*, esquec*, recuper*, repor, restablec*, reestablec*, olvid*
        zuruck*, vergessen, wiederherstell*, reinitialis*, oubli*, 再設定, リセット, 忘れ, 重置, 重设, 找回, 忘记
        {pick|choose|set|make} {your own|a new one|another}, {change|replace|swap} it, first {time|login|sign in}
        trocar, troque, alterar, altere, cambiala, cambiarla, cambiar, cambie, andern, andere, neu vergeben
        changer, changez
        modifier, 初期化, 初回, 再発行, 変更して, 首次, 修改, 改成
    """,
    NOT_YOU: """
        {didn't|did not|haven't|have not} {request*|ask*|make|initiate*|try|attempt*|sign up|create|register}
        {wasn't|was not|isn't|not} you, {ignore|disregard} {this|it}, safely ignore
        if {this|it|that} {is|was} you, se foi voce, si {fuiste|has sido|eres} tu, wenn sie das waren, ご本人の場合
        nao {|o }{solicitou|pediu|foi voce|reconhece|fez|tenha solicitado}, {ignore|ignorar|desconsidere|ignora} est*
        no {|lo }{solicitaste|solicito|has solicitado|ha solicitado|fuiste tu|
            has sido tu|has pedido|pediste|reconoces|reconoce}
        nicht {|selbst }{angefordert|angefragt|beantragt|veranlasst}, nicht von {ihnen|dir}, ignorier*, angefordert
        pas a l'origine, {n'avez|n'as} {pas|rien} demande, {ignorez|ignorer} {ce|cet|le}
        心当たり, 覚えのない, 覚えがない, 破棄, 無視して
        {非|不是|并非}{|您|你}本人, 忽略{此|本|这}, 请忽略, {没有|未|并未}{请求|申请|要求|发起|提出}
        若是{您|你}本人
        {not|wasn't|isn't} {me|yours}, is this you, was {this|it|that} you, you {aren't|weren't|are not|were not} trying
        {e|foi} voce, eres tu, no {ha sido|fue|es} usted, {sind sie|bist du|waren sie|warst du} das, nicht {sie|du}
        pas vous, pas toi, est ce {|bien }vous, ご本人, 是{你|您}吗, 本人操作
    """,
    NOT_YOU | REQUESTED: """
        {received|got} a request, {you|someone|somebody} {|has |have |recently |just }{requested|asked to|asked for}
        recebemos {um pedido|uma solicitacao}, voce {solicitou|pediu}, {recibimos|recibido} una solicitud
        has {solicitado|pedido}, {sie haben|du hast} angefordert, anfrage erhalten, recu une demande
        vous avez demande, リクエストを受, {您|你}正在, {您|你}{申请|请求}了
    """,
    NOT_YOU | ACTION: """
        {didn't|did not|haven't|have not} {create|created|sign up for|register for|register} {an|this|a} account
        nao criou {uma|esta|essa} conta, no {creaste|has creado} {una|esta|ninguna} cuenta
        kein konto {erstellt|angelegt}, pas cree de compte
    """,
    OTHER_LABEL: """
        {order|tracking|booking|reservation|invoice|ticket|case|customer|client|member|membership|account|reference|
            confirmation|policy|claim|serial|phone|flight|room|transaction|request|employee|student|meeting|webinar|
            conference|receipt|item|model|part|session|incident|support|event} {number|no|id|ref|reference}
        {tracking|booking|reservation|order|reference|error|status|exit|response|fault|zip|postal|post|area|country|
            sort|swift|product|item|tax|source|qr|bar|course|class|project|cost|billing|dress|customer|promo|
            promotional|promotion|discount|coupon|voucher|offer|referral|invite|gift|gift card|redemption|pickup|
            pick up|collection|delivery|return|door|gate|entry|alarm|locker|lockbox|meeting|participant|attendee|
            conference|host|room|building|license|licence|employee|branch|bank|diagnostic|game} {code|pin}
        {meeting|webinar|wifi|wi fi|wlan|network|guest|zip|pdf|file|document} {password|passcode}
        postcode, barcode, unicode, encode, decode, {ending|ends} {in|with}, ending, last {4|four} digits
        username, user name, user id, login id, id, ref, reference, tel, fax, call, ip, ip address, iban, sku
        {numero|codigo|n|no} {do|da|de|del|de la} {pedido|encomenda|rastreio|rastreamento|reserva|fatura|cliente|conta|
            protocolo|retirada|levantamento|erro|desconto|barras|produto|reuniao|chamado|entrega|seguimiento|factura|
            cuenta|recogida|error|descuento|producto|reunion|referencia|envio|socio|rastreo|indicacao|cupon}
        codigo {postal|promocional|qr}, cep, cpf, cnpj, nif, protocolo, localizador, referencia, telefone, telefono
        {senha|contrasena|clave} {do|da|de|del|de la} {wifi|wi fi|rede|red|reuniao|reunion|atendimento|arquivo|archivo}
        final, {terminado|terminada|termina|acabada|acabado} {em|en}, usuario, utilizador, contactez le
        appelez le, ligue, llama al, llame al
        *nummer, nr, {rabatt|gutschein|aktions|fehler|buchungs|abhol|tur|sendungs|tracking|status|quell|promo|
            reservierungs|einwahl|produkt|geschenk}{| }code, {wlan|meeting} {passwort|kennwort}
        plz, postleitzahl, telefon, benutzername, endet auf, endziffern, endung, aktenzeichen, referenz, kennung
        {teilnehmer|teilnahme|kunden|einladungs|artikel|kurs|empfehlungs}{| }code
        {numero|code|n} {de|du|d'} {commande|suivi|reservation|facture|client|dossier|retrait|reduction|erreur|colis|
            reunion|compte|parrainage|porte|la porte|entree|livraison}
        code {postal|promo|promotionnel|client|erreur|cadeau|avantage|wifi|wi fi}, digicode, identifiant, telephone
        mot de passe {wifi|wi fi|du wifi|du wi fi|de la reunion}, {terminant|finissant} par
        {注文|予約|追跡|伝票|会員|受付|問い合わせ|問合せ|郵便|電話|お客様|請求書|口座|管理|整理|チケット|送り状|
            社員|受取|受け取り}{番号|コード}
        {エラー|クーポン|割引|プロモーション|招待|商品|キャンペーン|ギフト|バー|ソース|紹介}コード, 末尾, 下4桁
        ユーザー名, 電話
        {订单|快递|运单|工单|发票|会员|预订|订位|会议|流水|物流|客户|卡|账|单|编|尾|工|学|房间}{号|编号|号码}
        {取件|取货|提货|取餐|取票|优惠|折扣|兑换|邀请|错误|状态|二维|条形|推荐|促销|订位|预订|源|追踪}{码|代码}
        {会议|入会|门禁|门锁|开门|解压|无线|网络}密码, 提取码, 邮编, 邮政编码, 邮递区号, 电话, 热线, 用户名, 末四码, 号码
        {股票|基金|证券|商品|产品|课程|银行|税务}代码
        terminal, total, subtotal, balance, amount, importe, valor, saldo, betrag, montant, 金額, 金额
        matricula, expediente, ramal, durchwahl, poste, 内線, 分机, 請求番号
        {purchase|order|booking|payment} confirmation, {cost|expense} {centre|center}, meter, device id
        device name, browser version
        {numero|n} de {confirmation|confirmacao|confirmacion}, chave {pix|de acesso}, zahler*, verwendungszweck
        户号, 学号
    """,
    OTHER_THING: """
        order, invoice, ticket, case, issue, bug, build, commit, version, release, flight, room, suite, box, port
        error, card, account, extension, ext, pr, rfc, iso, cve, line, job, run, receipt, request, booking, apt
        unit, model
        pedido, encomenda, fatura, chamado, cartao, conta, sala, voo, erro, factura, tarjeta, cuenta, caso, vuelo
        bestellung, rechnung, auftrag, vorgang, karte, konto, raum, flug, fehler, postfach
        commande, facture, dossier, carte, compte, salle, vol, erreur
        number, numero, 注文, チケット, エラー, 订单, 工单, 错误
    """,
    OTHER_USE: """
        meeting, meetings, webinar, conference, dial in, join by phone, video call, zoom meeting, google meet
        join {the|your|this} {call|session|class|visit}, telehealth, zoom call
        door, doors, gate, keypad, lockbox, lock box, key safe, locker, garage door, alarm, padlock, entrance, lobby
        wifi, wi fi, wlan, ssid, router, hotspot, voicemail, printer, sim, puk
        discount, coupon, voucher, promo, checkout, sale, free {shipping|delivery}, off your, gift card, redeem
        booking, booked, reservation, flight, check in, boarding, itinerary, hotel, appointment, box office
        parcel, courier, your driver, the driver, pickup, {for|your|to} pick up, collect, shipment, zip file, pdf, archive
        your table, party of, guests, tickets, seat, seats, your stay, your trip, rental, parking, voting, tracking
        reuniao, porta, portao, portaria, fechadura, cacifo, armario, desconto, cupom, cupao, carrinho, frete gratis
        reserva, voo, embarque, retirada, retirar, entregador, estafeta, motorista, vale presente
        ingresso, ingressos, bilhete, viagem, hospedagem, apartamento, predio, comprovante, comprovativo
        certidao
        chamada de video, videochamada, videoconferencia
        reunion, videollamada, puerta, taquilla, cerradura, descuento, cupon, cesta, carrito, envio gratis
        vuelo, recogida, recoger, repartidor, paquete, cita, tarjeta regalo
        entradas, billete, viaje, alojamiento, edificio, buzon, mostrador
        *besprechung*, *konferenz*, einwahl*, tur, haustur, *eingang, schlusselbox, schlusselkasten, schließfach
        *rabatt*, gutschein*, warenkorb, buchung, reservierung, flug, abhol*, packstation, paket, zusteller
        fahrkarte, *wohnung, schlusseltresor, tiefgarage, einlos*, sparst, sparen, tisch
        visioconference, porte, portail d'entree, immeuble, casier, boite a cles, reduction, remise, panier
        carte cadeau, vol, embarquement, colis, point relais, livreur, consigne, rendez vous
        billet, billets, sejour, appartement, interphone, retirer votre, bon d'achat, profiter de
        visio, entretien
        会議, ミーティング, ウェビナー, 玄関, ドア, 入口, ロッカー, キーボックス, オートロック, 宅配, クーポン
        割引, セール
        ギフト, 予約, 搭乗, チェックイン, 荷物, 店頭, 解凍, 添付ファイル
        会议, 研讨会, 门禁, 门锁, 大门, 快递, 包裹, 取件, 取货, 骑手, 优惠, 折扣, 结账, 结算, 礼品卡, 兑换
        预订, 预约, 订位, 订房, 航班, 入住, 解压, 网盘链接, 无线网
        取票, 购票, 影院, 发票, 発券, 引換
        面談, 面接, アンケート, 受け取り
        basket, cart, offer, deal, treat, birthday, savings, oferta, ofertas, promocao, promocion, sacola, ganhe, regalo
        canjea*, presente, angebot*, geschenk*, offre, cadeau, 円引き, 特典, 限定, ポイント, 立减, 福利, 积分, 满减
        zoom, teams, webex, lesson, lecture, tutoria, seminar*, 面会, 腾讯会议, 直播
        carrier, dispatched, shipped, delivery, delivered, package, transportadora, entrega, correios, envio, enviado
        sendung*, versand*, lieferung, livraison, expedi*, 配送, 配達, 発送, お届け, 物流, 发货, 驿站
        keys, key box, llaves, cajetin, chaves, schlussel, cles, 鍵, 钥匙
        half price, premium, {mitad|metade} {de|do} {precio|preco}, moitie prix, halben preis, 半額, 半价
        expense*, dial, book {club|group}, van, depot, rsvp, party, sommerfest, badge, event, evento
        veranstaltung, evenement
        free month, minimum spend
    """,
    OTHER_USE | OTHER_PURPOSE: """
        {meeting|webinar|conference} {id|number}, join {the |zoom |your |}{meeting|webinar|call}, dial in, join by phone
        keypad, lockbox, lock box, key safe, locker, smart lock, {front|side|back|main} door, door code
        guest {network|wifi|wi fi}, ssid, at checkout, gift card, e gift, {the|your} {driver|courier}
        at the {counter|desk|front desk|door|gate|kiosk|store|till|reception}, show {it|this|the code|this code}
        {pickup|pick up|collection} {code|pin|verification}, your certificate
        id {da|de} reuniao, fechadura, cacifo, {ao|para o} {entregador|estafeta|motorista}, no balcao, apresente
        nota fiscal, nfs e, vale presente, cartao presente, na portaria, no carrinho
        id de {|la }reunion, cerradura, taquilla, al {repartidor|conductor|mensajero}, mostrador, muestra {este|el}
        tarjeta regalo, en la cesta, al pagar
        besprechungs id, schlusselbox, schlusselkasten, schlusseltresor, packstation, {dem|beim} {zusteller|fahrer}
        vorzeigen, zeigen sie, an der kasse, im warenkorb, geschenkkarte, tastenfeld
        {id|numero} de {|la }reunion, boite a cles, digicode, au {livreur|chauffeur|comptoir|guichet}, presentez
        carte cadeau, point relais
        ミーティング, キーボックス, ロッカー, 配達員, コンビニ, 店頭, レジで, ご提示, ギフトカード
        会议号, 入会, 快递柜, 快递员, 骑手, 出示, 店员, 提货, 自提, 取票, 门锁, 礼品卡
    """,
    OTHER_LINK: """
        unsubscribe, opt out, preferences, privacy, terms, help, support, contact us, contacto, contactez nous
        faq, learn more
        instructions, read {more|on}
        {view|read|open} {|the |this |your |it }{online|in browser|order|invoice|receipt|document|ticket|statement|
            article|issue|story|file|folder|pull request|activity|booking|details}, in your browser instead
        track*, download, blog, guide, article, shop now, survey, rsvp, join, facebook, twitter, instagram, linkedin
        youtube, app store, google play, {review|check} {|your |recent }activity, security {tips|settings|center|centre}
        manage, preview, pay {here|now}, gerenciar, gerir, gestionar, administrar, verwalten, gerer, 管理
        descadastr*, cancelar {|a |la }{inscricao|subscricao|suscripcion}, privacidade, termos, ajuda, suporte
        saiba mais, leia mais, rastre*, acompanh*, fale conosco, ver {|o |el |la }{pedido|fatura|factura|documento}
        {darse|darte} de baja, privacidad, terminos, ayuda, soporte, mas informacion, leer mas, preferencias
        abbestellen, abmelden, datenschutz*, impressum, agb, hilfe*, kontakt*, mehr erfahren, weiterlesen, anleitung
        desabonn*, desinscri*, confidentialite, mentions legales, aide, assistance, en savoir plus
        lire la suite, suivre, suivi
        配信停止, 配信解除, プライバシー, 利用規約, ヘルプ, 問い合わせ, 問合せ, よくある, サポート, 詳しくは
        退订, 取消订阅, 隐私, 条款, 帮助, 客服, 联系我们, 了解更多, 阅读全文, 说明中心
        stop {these|them|receiving}, leave {the|this} list, {darme|dar} de baja, baja, sair da lista, deixar de receber
        austragen, ne plus recevoir, 不再接收
        {recent|account|your} activity, sessions, historico, atividade*, actividad, activite, aktivitat*
        conseils, 利用履歴, 登录记录
        what's changing, starter guide
    """,
    OTHER_CONTENT: """
        shared, document, file, folder, spreadsheet, invoice, statement, bill, order, survey, invited, subscription
        comment*, receipt, recording, report, signature, attendance, results
        the form, {take|takes} {|about |only |just }{2|3|5|10|two|five} minutes, minutes {early|before}
        compartilh*, partilhou, documento, arquivo, ficheiro, pasta, fatura, extrato, pesquisa, convid*, presenca
        comparti{do|o}, archivo, carpeta, factura, extracto, encuesta, invitado, suscripcion, asistencia
        geteilt, freigegeben, dokument*, datei*, ordner, rechnung, kontoauszug, umfrage, eingeladen, termin, teilnahme
        partage, fichier, dossier, facture, releve, sondage, commande, invite, abonnement, presence
        共有しま, 共有され, 資料, ファイル, 請求書, 明細, アンケート, 注文, 共享, 文档, 文件, 账单, 发票, 问卷, 订单
        sheet, slides, deck, draft, notes, album, photos, edit, agenda, contract, rota, payslip, planilha, fotos, contrato
        recibo, hoja, comprobante, nomina, tabelle, vertrag, beleg, quittung, tableau, contrat, recu de, compte rendu
        シート, 様式, 写真, 契約, 領収, 請求, 議事録, 表格, 相册, 合同, 收据, 值班表, 纪要
        doc, write up, slides, chapter, thesis, capitulo, tese, diapos, 缴费, 账单, cotisation, cuota, pay, 仕様
    """,
    LONG_LIVED: """
        days, weeks, {3|5|7|10|14|15|30|60|90} dias, semanas, tage, tagen, wochen, jours, semaines, 日間, 日以内
        天内, 天后
    """,
    REPORT: """
        {was|been|successfully} {|successfully |just |recently }{changed|updated|reset|verified|confirmed|enabled|
            disabled|added|removed|used|activated|regenerated}, password {changed|updated}, successful*, is complete
        no {|further }action, {don't|do not} need to do anything, nothing {|else |more }to do
        {transfer|payment} {complete|completed|sent|received|confirmed}, {reset|change} {confirmation|complete}
        {foi|sido} {alterad|atualizad|redefinid|confirmad|verificad|ativad}*, senha {alterada|redefinida}, com sucesso
        concluida, nao {e preciso|precisa|e necessario} fazer nada, nenhuma acao
        {sido|fue|se ha|se} {cambiad|cambio|actualiz|restablecid|restablecio|modific}*, correctamente, con exito
        contrasena {cambiada|actualizada|restablecida}, no {tienes que|necesitas|es necesario} hacer nada
        geandert, erfolgreich, wurde {zuruckgesetzt|bestatigt|aktiviert}, nichts {|weiter }{tun|zu tun|unternehmen}
        a {|bien }ete {modifie|change|reinitialise|mis a jour|confirme|verifie|active}*, avec succes
        mot de passe {modifie|reinitialise}, aucune action, rien a faire
        confirmation de {|la }{reinitialisation|modification|changement}
        変更されました, 変更しました, 完了しました, 変更完了, 設定完了, 完了のお知らせ, 完了いたしました
        必要はありません, 対応は不要
        已{|成功|被|经}{更改|修改|重置|变更|更新|重设}, 成功, 无需{任何|进行|采取|操作}
        已于
    """,
    ALERT: """
        security {alert|notice|notification}, expires soon, alerta de {seguranca|seguridad}, sicherheitswarnung
        alerte de securite, ログイン{通知|のお知らせ|がありました}, {登录|登入}{提醒|通知}, 异地{登录|登入}
    """,
    ALERT | SIGN_IN: """
        new {sign in|signin|login|log in}, novo {acesso|login|inicio de sessao}, nuevo {inicio de sesion|acceso}
        neue anmeldung, neuer login, nouvelle connexion
    """,
    DISCUSSION: """
        how {to|do|does|we|can}, why, tips, ticket, fix, fixes, fixed, bug, pull request, merge request, commit
        code review, newsletter, digest, this week, {not|isn't|never} {working|arriv*|receiv*}, can't, broken
        question, template, design, copy for, flow, outage, incident, phishing, scam*, introducing, feature
        best practices, hi {team|all}, failing, fails, staging, regression, training
        dicas, chamado, nao {consigo|chega|recebo|funciona}, duvida, golpe*, como {criar|proteger|funciona}, por que
        consejos, no {puedo|llega|recibo|me llega}, incidencia, estafa*, duda, como crear
        warum, tipps, frage, {funktioniert|klappt|kommt} nicht, storung, betrug*, so {schutzen|schutzt|funktioniert}
        comment, pourquoi, conseils, {ne|n'} {fonctionne|recois|arrive} pas, arnaque*
        届かない, 届きません, できない, できません, なぜ, 不具合, 修正, フィッシング, 詐欺
        收不到, 如何, 为什么, 怎么, 工单, 修复, 诈骗, 周报, 评审
        {three|four|five|3|5|7} ways, what's new, news, we asked, full story, fraud*, {how|what} it works
        customer {says|reports|writes}
        novidades, novedades, como funciona, connexion impossible, {ne|n'} recoi*, neuigkeiten, actualites, 対策
        コラム, 小贴士
        偽の, にご注意, 見分け, 记事, 課件, 课件, is coming, last year
    """,
    SCREEN: """
        page, screen, window, app, prompt, prompted, field, box, boxes, portal, vpn, launcher, tv, website
        pagina, tela, ecra, janela, aplicativo, aplicacao, campo, campos, pantalla, ventana, aplicacion, casilla
        seite, *seite, bildschirm, *fenster, *feld, *portal, ecran, fenetre, appli, application, champ, espace, portail
        画面, ページ, アプリ, 欄, ブラウザ, 页面, 网页, 窗口, 画面, 浏览器, 应用, 客户端
    """,
    PAYMENT: """
        payment, transfer, purchase, transaction, withdrawal, payee, pagamento, transferencia, compra, transacao, pix
        operacao, pago, transaccion, operacion, *zahlung, uberweisung, dauerauftrag, transaktion, einkauf
        paiement, virement, achat, operation, beneficiaire, 振込, 送金, 決済, 取引, 支付, 转账, 付款, 交易, 消费
    """,
    FAULT: """
        error, errors, failed, fails, failure, exception, crash*, commit, pushed, merge, merged, branch, test
        tests, deploy*
        server, logs, timeout, erro, falha, falhou, servidor, fallo, fehler*, fehlgeschlagen, erreur, echec, echoue
        serveur, エラー, 障害, 不具合, 失敗, サーバー, 错误, 报错, 失败, 故障, 服务器
    """,
    PERSONAL: """
        i, {can|could|would} you, let me know, eu, podes, consegue*, me avisa, yo, podrias, me ayudas, avisame
        ich, {kannst|konntest} du, je, j'ai, {peux|pourrais} tu, pourriez vous, お疲れ, 私, 帮我, 我想, 麻烦
    """,
    MARKER: "sign in {code|link} hidden, console account link hidden",
}

# Pairs of a simplified character and its traditional form, for the characters above.
TRADITIONAL = """
    验驗 证證 码碼 动動 态態 录錄 陆陸 认認 邮郵 单單 临臨 时時 暂暫 预預 设設 复復 备備 份份 应應 钥鑰 数數
    确確 权權 启啟 记記
    电電 账帳 户戶 号號 装裝 链鏈 连連 结結 许許 该該 这這 册冊 注註 键鍵 转轉 称稱 两兩 双雙 输輸 写寫 点點
    击擊 选選 钮鈕 诉訴
    发發 将將 泄洩 钟鐘 内內 并並 请請 没沒 订訂 递遞 运運 会會 员員 议議 编編 学學 间間 货貨 优優 兑兌 错錯
    误誤 状狀 维維 条條
    荐薦 销銷 踪蹤 门門 锁鎖 开開 压壓 无無 线線 网網 络絡 区區 话話 热熱 讨討 骑騎 礼禮 约約 盘盤 阅閱 隐隱
    档檔 问問 后後 于於 进進 绑綁 换換 银銀 汇匯 异異 检檢 测測 这這 评評 审審 说說 损損 谢謝 个個 须須 当當 长長
    帮幫 联聯 系繫 们們
    读讀 说說 经經 变變 为為 么麼 诈詐 骗騙 报報 周週 脑腦 访訪 剧劇 机機 采採 则則
"""

# Words in a link's path and query. Each entry is matched against whole words of the decoded link.
SIGN_IN_URL_WORDS = """
    reset, resetpassword, passwordreset, pwreset, forgot, recover, recovery, {set|new|create}{| }password, magic*
    passwordless, {verify|confirm|validate}{| }{email|account|device|login}, email{| }{verif|confirm}*, otp, oobcode
    {confirmation|login|signin|sign in|auth|verification|activation|unlock}{| }{token|link|code|key}, one time, onetime
    {device|devices|login} {approve|confirm|verify|authorize}, approve {device|login}, users confirmation
    accounts invitation, redefinir*, recuperar, restablecer, zuruecksetzen, reinitialis*
"""
LIKELY_URL_WORDS = """
    login*, log in, signin*, sign in, auth, authenticate, password*, passwd, pwd, pw, verif*, activat*, unlock
    senha, entrar, contrasena, ativar, activar, passwort, aktivier*, connexion, mot de passe, activer
"""
POSSIBLE_URL_WORDS = """
    authorize, sso, session, confirm*, validat*, approve, device*, signup, register, regist, acesso, acceso, validar
    anmeld*, bestaetig*, valider
"""
HARMLESS_URL_WORDS = """
    unsub*, baja, abmelden, abbestellen, desinscri*, desabonn*, descadastr*, leave, download*, edit, sheet*, folder*, doc
    activity, notification*, appointment*, track, tracking, album*, courses, guide*, column, atividade
    actividad, activite, optout, opt out, preferences, privacy, terms, help, faq, blog, article, articles, docs
    document, documents
    subscribe, subscription, subscriptions, certificate, pay, deploys, messages, j, meet, join
    wiki, commit, commits, pull, pulls, merge requests, issues, blob, tree, compare, runs, ticket, tickets, browse
    order, orders, invoice, invoices, booking, reservation, rsvp, survey, newsletter, posts, news, meeting, share, file
"""

# The usual labels of a secret that is made of words, as a mail provider's search needs them: whole, and with their
# accents. A test compares them with `PHRASES`. The list must stay short enough for the address of a search.
PASSWORD_SEARCH_WORDS = """
    password, passwords, passphrase, passcode, pwd, pw, phrase, code, codes, pin, token, otp, senha, senhas,
    palavra-passe, código, códigos, contraseña, contraseñas, clave, Passwort, Passworts, Passwortes, Kennwort,
    Kennworts, Startpasswort, Initialpasswort, Einmalpasswort, Einmalkennwort, Anmeldecode, Einmalcode,
    Sicherheitscode, Bestätigungscode, Verifizierungscode, Zugangscode, Wiederherstellungscode, mot de passe,
    mots de passe, mdp, パスワード, コード, 認証番号, 密码, 密碼, 验证码, 驗證碼, 校验码, 口令
"""

# What follows "the code is" or "password:" without being one.
NOT_VALUES = """
    invalid incorrect wrong expired valid required missing below above here attached ready correct empty blank broken
    working sent shown hidden unchanged changed updated reset temporary confidential private personal secret secure
    safe strong weak needed optional enabled disabled active locked unknown none null true false same different case
    expiring unique displayed generated rejected accepted delayed compromised important note warning thanks regards
    failed passed error success
    hello welcome team support verify confirm login reset continue copy code password enter sign account security
    invalido incorreto valido obrigatorio abaixo pessoal alterada expirado incorrecto obligatorio confidencial
    ungultig falsch abgelaufen gultig erforderlich sicher vertraulich invalide expire valable obligatoire personnel
    confidentiel obrigado gracias saludos danke merci cordialement atenciosamente http https html
"""
